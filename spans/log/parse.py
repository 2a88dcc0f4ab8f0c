"""One line of a log, as records: at full speed if it is clean, with care if it is not."""

import contextlib
from collections.abc import Iterator
from functools import lru_cache
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, get_args

import msgspec

from tracetui.spans.model.events import REQUIRED_KEYS
from tracetui.spans.model.json_codec import decode_at, loads
from tracetui.spans.model.span import EventKind, Record
from tracetui.spans.model.timestamps import LEAST_MICROS, LEAST_NANOS

if TYPE_CHECKING:  # the importers are slow to import, and a clean log needs none
    from tracetui.spans.importers.pages import Page

Pages: TypeAlias = "set[Page]"
"""The pages of other tools' APIs that were met."""

Micros = Annotated[int, msgspec.Meta(ge=LEAST_MICROS, lt=LEAST_NANOS)]


class _CleanRecord(Record, gc=False):
    """The decoder refuses a time in another unit."""

    start: Micros | None = None
    end: Micros | None = None


_decode = msgspec.json.Decoder(_CleanRecord).decode
_REQUIRED = {event: attrgetter(*REQUIRED_KEYS[event]) for event in get_args(EventKind)}

# Byte order marks (in mid-file too, after `cat`), and the holes that a truncation leaves.
PADDING = b" \t\r\n\x00\x1a\x1e\xef\xbb\xbf"


def read_lines(lines: list[bytes]) -> list[Record]:
    return _read_clean(lines) or [record for line in lines for record in read_line(line)]


def read_line(line: bytes) -> list[Record]:
    """Its records: none if it is blank or bad, and many if it holds another tool's batch."""
    try:
        return _read_clean([line]) or read_with_care(line)[0]
    except ValueError:
        return []


def _read_clean(lines: list[bytes]) -> list[Record] | None:
    try:
        records: list[Record] = list(map(_decode, lines))
    except (ValueError, RecursionError):
        return None
    return None if _flawed(records) else records


def _flawed(records: list[Record]) -> list[Record]:
    """Those that lack a key, and whole spans with a key of `EVENT_ONLY`, which is their user's.

    Spelled out, as a loop over the keys makes reading a tenth slower.
    """
    return [
        r
        for r in records
        if (
            not all(_REQUIRED[r.event](r))
            if r.event
            else not (r.name and r.start)
            or (r.time or r.text or r.part or r.level or r.logger or r.unwritten or r.ended)
            or (r.ref or r.value or r.join or r.value_events)
        )
    ]


# A batch holds many runs, and each is opened in its turn.
@lru_cache(maxsize=4)
def read_with_care(line: bytes) -> tuple[list[Record], Pages]:
    """The records on `line`, and the pages of other tools' APIs that it holds.

    Raises `ValueError` with the reason if it is no part of a trace.
    """
    line = line.strip(PADDING)
    if line and b"{" not in line and not line.endswith(b"]"):
        raise ValueError("not JSON")  # at once, as a file may hold nothing else
    pages: Pages = set()
    try:
        documents = _documents(line) if line else []
        return [record for each in documents for record in _records(each, pages)], pages
    except RecursionError:
        raise ValueError("nested too deeply: the limit is about 900 levels") from None


def import_document(document: dict[str, Any], pages: Pages) -> list[Record] | None:
    """As `importers.convert`. If the document is a page of an API, that joins `pages`."""
    from tracetui.spans import importers
    from tracetui.spans.importers.pages import page_of

    records = importers.convert(document)
    if records is not None and (page := page_of(document)):
        pages.add(page)
    return records


def _records(document: Any, pages: Pages) -> Iterator[Record]:
    from tracetui.spans.importers.normalize.repair import mend

    for item in filter(None, document) if isinstance(document, list) else [document]:
        if not isinstance(item, dict):
            raise ValueError("not a JSON object")
        foreign = import_document(item, pages)
        yield from [mend(item)] if foreign is None else foreign


def _documents(line: bytes) -> list[Any]:
    with contextlib.suppress(ValueError):
        return [loads(line)]
    # An object may stand amid a program's own output, or follow another or an event cut short.
    text = line.decode(errors="replace")
    last_event = max(text.rfind('{"v":'), text.rfind('{"event":'))
    for at in sorted({text.find('{"'), last_event} - {-1}):
        with contextlib.suppress(ValueError):
            return list(_objects(text, at))
    raise ValueError("cut short, or not valid JSON" if text.startswith('{"') else "not JSON")


def _objects(text: str, at: int) -> Iterator[Any]:
    while at >= 0:
        document, at = decode_at(text, at)
        yield document
        at = text.find("{", at)
