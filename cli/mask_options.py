"""The masking options of `listen` and `export`, and the mask that they ask for."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import click

from tracetui.spans.exporters.masked_span import Mask
from tracetui.spans.model.errors import InputError
from tracetui.tracers.masking import Masker, Rule
from tracetui.tracers.masking.pii import DETAILS

PERSONAL = tuple(DETAILS)
_REMEMBERED = 20_000


def mask_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the parameters `details`, `patterns` and `no_mask`."""
    for option in (
        click.option("--no-mask", is_flag=True, help="Mask nothing, not even secrets."),
        click.option(
            "--mask-pattern",
            "patterns",
            metavar="REGEX",
            multiple=True,
            help="Mask what this matches.",
        ),
        click.option(
            "--mask",
            "details",
            type=click.Choice(PERSONAL),
            multiple=True,
            help="Mask these besides secrets.",
        ),
    ):
        command = option(command)
    return command


def chosen_mask(
    details: Sequence[str], patterns: Sequence[str], no_mask: bool, *, shared: bool
) -> Mask:
    """`shared` if the same objects will come again and again, as a run's history does."""
    if no_mask and (details or patterns):
        raise click.UsageError("--no-mask cannot go with an option that adds to the mask")
    if no_mask:
        return lambda value: value
    try:
        rules: list[Rule] = [*dict.fromkeys(details), *map(re.compile, patterns)]
    except re.error as error:
        raise InputError(f"--mask-pattern {error.pattern!r} is not a pattern: {error}") from None
    masker = (_Remembering if shared else Masker)(rules)

    def mask(value: Any) -> Any:
        try:
            return masker.value(value)
        except RecursionError:
            return "[nested too deeply to mask]"

    return mask


class _Remembering(Masker):
    """Masks a message once, however many prompts hold it."""

    def __init__(self, rules: list[Rule]) -> None:
        super().__init__(rules)
        self._done: dict[int, tuple[Any, Any]] = {}

    def value(self, value: Any) -> Any:
        if type(value) is not dict or "role" not in value:
            return super().value(value)
        if id(value) not in self._done:
            if len(self._done) > _REMEMBERED:
                self._done.clear()
            masked = super().value(value)
            # The original is kept, so that its id is not given to another.
            self._done[id(value)] = value, value if masked == value else masked
        return self._done[id(value)][1]
