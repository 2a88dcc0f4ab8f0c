"""Ids as users see and type them."""

from collections.abc import Collection

UUID = (
    r"[0-9a-fA-F]{8}-(?:[0-9a-fA-F]{4}-){3}[0-9a-fA-F]{12}"
    # With no dashes, only its version and variant tell a UUID from a hash or an address.
    r"|(?<![0-9a-f])[0-9a-f]{12}[1467][0-9a-f]{3}[89ab][0-9a-f]{15}(?![0-9a-f])"
)
"""A pattern."""


def short_id(identifier: str) -> str:
    """The end of an id, as UUIDv7 ids share their beginnings."""
    return identifier[-8:]


def bare_id(typed: str) -> str:
    """Without what MLflow puts before a trace's."""
    return typed.removeprefix("tr-")


def ids_meant(typed: str, ids: Collection[str]) -> list[str]:
    """The id that was typed, or else those that end so, or else those shown as starting so."""
    for whole in (typed, bare_id(typed)):
        if whole in ids:
            return [whole]
    return [each for each in ids if each.endswith(typed)] or [
        each for each in ids if short_id(each).startswith(typed)
    ]
