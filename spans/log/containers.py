"""Gzip, JSON arrays and pretty-printed JSON, as a stream of JSON lines.

Each stage is a generator of chunks. An empty chunk means "nothing more for now".
"""

import codecs
import json
import re
import zlib
from array import array
from collections.abc import Generator, Iterable, Iterator
from itertools import chain
from typing import Any, Literal

from tracetui.spans.log.parse import PADDING, Pages, import_document
from tracetui.spans.model.errors import InputError
from tracetui.spans.model.json_codec import decode_at, dumps

MAX_DOCUMENT = 512 << 20
"""Bytes in one line or one JSON document."""
LONG_LINE = 8 << 20
"""A foreign line longer than this is converted once, not each time that a run in it is opened."""
_DOWNLOAD = 1 << 17
"""So is one longer than this, if it is all that the file holds."""

BINARY = "a binary file"

Layout = Literal["gzip", "binary", "lines", "documents"]

_OPENER = re.compile(rb'(?:^|\n)[ \t\x00\xef\xbb\xbf]*(\{\s*"|\[\s*[{\]]|(?:\[\s*)?"\{\\")')
_INDENTED = re.compile(rb'\n[{[]\r?\n\s+["{]')
_OPENS = re.compile(rb"[{[][\s{]*\Z")
_BETWEEN = re.compile(
    r"(?>(?:[\s,\]\ufeff\x00\x1a\x1e]++|null(?=\s*[,\]]))*)"
    r'(?:\[(?=\s*(?:[{\]]|"\{))[\s\]]*)?'
)


def layout_of(head: bytes) -> Layout | None:
    """How a file that begins with `head` is laid out; None if more of it is needed to tell."""
    if head.startswith(b"\x1f\x8b"):
        return "gzip"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "documents"
    opener = _OPENER.search(head)
    if b"\0" in head[: opener.start() if opener else 4096].lstrip(b"\0"):
        return "binary"
    if opener is None:
        return "lines" if len(head) >= LONG_LINE else None
    return _layout_of_json(head, opener.start(1))


def _layout_of_json(head: bytes, at: int) -> Layout | None:
    """`at` is where the first object or array opens."""
    if head.startswith((b"[", b'"'), at) or _INDENTED.search(head):
        return "documents"
    if head.startswith((b'{"v":', b'{"event":'), at):
        return "lines"
    end = head.find(b"\n", at)
    if end < 0:
        return "documents" if len(head) >= LONG_LINE else None
    if end - at > _DOWNLOAD and not head[end:].strip(PADDING):
        return "documents"
    return "lines" if head[at:end].rstrip(PADDING).endswith(b"}") else "documents"


def unpack(
    chunks: Iterator[bytes], line_numbers: "array[int]", pages: Pages, packed: int = 0
) -> Iterator[bytes]:
    """JSON lines. Where they are not the input's own, `line_numbers` gets the origin of each.

    `pages` gets the documents that are pages of an API.
    """
    layout, head, passed = yield from _await_layout(chunks)
    rest = chain([head], chunks)
    if layout == "binary" or (layout == "gzip" and packed > 2):
        raise InputError(BINARY)
    if layout == "gzip":
        yield from unpack(_gunzip(rest), line_numbers, pages, packed + 1)
    elif layout == "lines":
        yield from rest
    else:
        line_numbers.extend(range(1, passed + 1))
        yield from _Documents(json.detect_encoding(head), line_numbers, pages).lines(rest)


def _await_layout(
    chunks: Iterator[bytes],
) -> Generator[bytes, None, tuple[Layout | None, bytes, int]]:
    """Returns the layout, the bytes that were taken to tell it, and the lines let through."""
    head, passed = b"", 0
    for chunk in chunks:
        head += chunk
        if layout := layout_of(head):
            return layout, head, passed
        if chunk:
            continue
        if _OPENER.search(head) and head.rstrip(PADDING).endswith(b"}"):
            break  # a download, which is one line with no newline
        opens = _OPENS.search(head)
        cut = head.rfind(b"\n", 0, opens.start() if opens else None) + 1
        passed += head.count(b"\n", 0, cut)
        yield head[:cut]  # a program's own output, so that it can be reported
        head = head[cut:]
    return None, head, passed


def _gunzip(chunks: Iterator[bytes]) -> Iterator[bytes]:
    # zlib itself, as `gzip` cannot wait for more of a file that is still being written.
    member = None
    for chunk in chunks:
        if not chunk:
            yield b""
        while chunk:
            member = member or zlib.decompressobj(wbits=31)
            try:
                plain = member.decompress(chunk, 1 << 18)
            except zlib.error as error:
                raise InputError(f"its gzip data is damaged ({error})") from None
            if plain:
                yield plain
            chunk = member.unconsumed_tail
            if member.eof:
                chunk, member = member.unused_data.lstrip(b"\0"), None
    if member is not None:
        yield member.flush()
        raise InputError("its gzip data is cut short")


class _Documents:
    """Splits text into JSON objects, however they are spaced, listed or wrapped."""

    def __init__(self, encoding: str, line_numbers: "array[int]", pages: Pages) -> None:
        self._decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
        self._numbers, self._pages = line_numbers, pages
        self._line = len(line_numbers) + 1
        self._text = ""

    def lines(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        fresh: list[str] = []
        size = 0
        for chunk in chunks:
            fresh.append(self._decoder.decode(chunk))
            size += len(chunk)
            if len(self._text) + size > MAX_DOCUMENT:
                raise InputError(f"it holds a JSON document of over {MAX_DOCUMENT >> 20} MiB")
            # An unfinished document is parsed anew each time, so wait until it has grown a lot.
            if size and (not chunk or size > 4 * len(self._text)):
                self._text, fresh, size = "".join([self._text, *fresh]), [], 0
                yield from self._split(final=False)
            if not chunk:
                fresh = []
                yield b""
        self._text = "".join([self._text, *fresh])
        yield from self._split(final=True)

    def _split(self, *, final: bool) -> Iterator[bytes]:
        text, done = self._text, 0
        while (at := _BETWEEN.match(text, done).end()) < len(text):  # type: ignore[union-attr]
            if (found := _next_document(text, at, self._pages, final=final)) is None:
                break
            lines, end = found
            self._line += text.count("\n", done, at)
            for line in lines:
                self._numbers.append(self._line)
                yield line + b"\n"
            self._line += text.count("\n", at, end)
            done = end
        self._text = text[done:]


def _next_document(
    text: str, at: int, pages: Pages, *, final: bool
) -> tuple[Iterable[bytes], int] | None:
    """The lines for the document, or else the line, at `at`, and its end. None if more may come."""
    if text.startswith(("{", '"{'), at):
        try:
            document, end = decode_at(text, at)
            if isinstance(document, str):  # encoded twice, as in a list of MLflow's `to_json()`
                document = decode_at(document, 0)[0]
            return _converted(document, pages), end
        except RecursionError:
            raise InputError("it is nested more than about 900 levels deep") from None
        except ValueError as error:
            is_cut = text.find("\n", getattr(error, "pos", at)) < 0 or "Unterminated" in str(error)
            if is_cut and not final:
                return None
            if is_cut and not text.startswith('{"', at):  # the rest is one document
                return [" ".join(text[at : at + 200].split()).encode(errors="replace")], len(text)
    if (end := text.find("\n", at)) < 0:
        end = len(text)
    return ([text[at:end].encode(errors="replace")], end) if final or end < len(text) else None


def _converted(document: Any, pages: Pages) -> Iterable[bytes]:
    try:
        records = import_document(document, pages)
    except ValueError:
        records = None  # reading the document as a line reports the cause
    return [dumps(document)] if records is None else map(dumps, records)
