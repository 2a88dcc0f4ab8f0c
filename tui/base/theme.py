"""Colours. A pane names what a piece of text is, such as `error bold`, and a palette styles it."""

import os
from functools import cache

from rich.style import Style
from textual.theme import Theme

DARK, LIGHT, PLAIN = "tracetui-dark", "tracetui-light", "ansi-dark"

# Dark, light, and what stands in for the colour under NO_COLOR.
_INKS: dict[str, tuple[str, str, str]] = {
    "text": ("#d3d7e0", "#262b36", ""),
    "muted": ("#939bb0", "#596173", ""),
    "faint": ("#687189", "#878fa1", "dim"),
    "rule": ("#343a4a", "#ccd1db", "dim"),
    "accent": ("#7aa7f8", "#2160c9", "bold"),
    "red": ("#f47c86", "#c42b3a", "bold"),
    "amber": ("#e6b566", "#96620a", "bold"),
    "green": ("#8fcb8a", "#27792f", ""),
    "teal": ("#5fc4bb", "#0f7f77", ""),
    "violet": ("#b79af3", "#7445cf", ""),
    "orange": ("#eb9f73", "#b4521a", ""),
    "blue": ("#6189cf", "#4577c9", ""),
    "slate": ("#76829f", "#6f7b96", ""),
}
_GROUNDS: dict[str, tuple[str, str, str]] = {
    "ground": ("on #14161c", "on #fbfbfc", ""),
    "panel": ("on #1c1f28", "on #eef0f4", ""),
    "cursor": ("on #27334d", "on #d9e5fb", "bold"),
    "resting": ("on #1f232e", "on #eceef3", ""),
    "hit": ("#14161c on #e6b566", "#262b36 on #ffdf80", "reverse"),
}
_MEANINGS = {
    "accent": "running key user",
    "red": "error removed",
    "amber": "warning interrupted unfinished",
    "green": "ok added string",
    "teal": "tool request",
    "violet": "model embedding assistant literal",
    "orange": "retriever number",
    "blue": "node",
    "slate": "graph function",
    "muted": "note cancelled router chain system",
}
_ROLES = _INKS | _GROUNDS
_ROLES |= {role: _INKS[ink] for ink, roles in _MEANINGS.items() for role in roles.split()}


@cache
def style(roles: str, *, dark: bool, plain: bool) -> Style:
    """`roles` are names from the tables above, or `bold`, `italic` and the like. The last wins."""
    column = 2 if plain else 0 if dark else 1
    words = ["text", "ground", *roles.split()]
    return Style.parse(" ".join(_ROLES[w][column] if w in _ROLES else w for w in words))


def first_theme() -> str:
    """The theme to start with: by `NO_COLOR`, then `TRACETUI_THEME`, then `COLORFGBG`."""
    if "NO_COLOR" in os.environ:
        return PLAIN
    on_white = os.environ.get("COLORFGBG", "").endswith((";7", ";15"))
    return LIGHT if os.environ.get("TRACETUI_THEME", "light" * on_white) == "light" else DARK


def themes() -> list[Theme]:
    """The same colours, for Textual's own widgets."""
    return [_theme(DARK, 0), _theme(LIGHT, 1)]


def _theme(name: str, column: int) -> Theme:
    colour = {role: shades[column].removeprefix("on ") for role, shades in _ROLES.items()}
    return Theme(
        name,
        primary=colour["accent"],
        accent=colour["accent"],
        warning=colour["warning"],
        error=colour["error"],
        success=colour["ok"],
        foreground=colour["text"],
        background=colour["ground"],
        surface=colour["panel"],
        panel=colour["panel"],
        dark=name == DARK,
    )
