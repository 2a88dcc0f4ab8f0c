"""Other tools' traces, recognised by their content and turned into records."""

from collections.abc import Iterable
from typing import Any

from tracetui.spans.span import Record

NAMES: tuple[str, ...] = ()


def convert(document: dict[str, Any]) -> Iterable[Record] | None:
    """The records of one JSON object, or None if it is in no format known here.

    Raises `ValueError`, with the cause, if it is in one but cannot be read.
    """
    return None
