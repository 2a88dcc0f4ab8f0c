"""Ids as users see and type them."""

from collections.abc import Collection


def short_id(identifier: str) -> str:
    """The end of an id, as UUIDv7 ids share their beginnings."""
    return identifier[-8:]


def ids_meant(typed: str, ids: Collection[str]) -> list[str]:
    """The id that was typed, or else those that end so, or else those shown as starting so."""
    for whole in (typed, typed.removeprefix("tr-")):  # as MLflow writes a trace's
        if whole in ids:
            return [whole]
    return [each for each in ids if each.endswith(typed)] or [
        each for each in ids if short_id(each).startswith(typed)
    ]
