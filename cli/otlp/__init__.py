"""OTLP over the network, in and out. This takes the libraries of the `otlp` extra."""

import contextlib
from collections.abc import Iterator

from tracetui.spans.model.errors import InputError


@contextlib.contextmanager
def needing_extra(purpose: str) -> Iterator[None]:
    """Import this package's modules inside it, to have a missing library explained."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the otlp extra ({error}): install tracetui as 'tracetui[otlp]', or "
            "in a clone run `uv sync --extra otlp`"
        ) from None
