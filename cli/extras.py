"""The libraries that only some commands need, and that are installed as extras."""

import contextlib
from collections.abc import Iterator

from tracetui.spans.model.errors import InputError


@contextlib.contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    """Import inside it, to have a missing library explained."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the {extra} extra ({error}): install tracetui as "
            f"'tracetui[{extra}]', or in a clone run `uv sync --extra {extra}`"
        ) from None
