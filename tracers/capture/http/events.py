"""Cuts a body into the JSON values that it holds, wherever its chunks happen to end."""

import re
from typing import Any

from tracetui.spans.model.json_codec import loads
from tracetui.tracers.signals import reraise_if_from_signal

_SERVER_SENT = (b"data:", b"event:", b"id:", b"retry:", b":")
_MANY_EVENTS = 4096  # in bytes
_SEAM = re.compile(rb""""content": ?"[^"\\]*("\}[^\n]*\n\ndata: [^\n]*?"content": ?")""")
_BLANK = b"\xef\xbb\xbf \t\r\n"  # with a byte order mark


class EventSplitter:
    """Server-sent events, lines of JSON or one document, told apart by how the body begins."""

    def __init__(self, is_json_lines: bool) -> None:
        self.is_stream = False
        self._is_json_lines = is_json_lines
        self._rest = bytearray()
        self._data: list[bytes] = []  # the lines so far of an event that has several

    def split(self, chunk: bytes, is_last: bool) -> list[Any]:
        """The events that `chunk` completes. One that is not JSON is text."""
        self._rest += chunk
        self.is_stream = self.is_stream or self._begins_a_stream()
        if not self.is_stream:
            return []
        end = len(self._rest) if is_last else self._rest.rfind(b"\n") + 1
        block = bytes(self._rest[:end])
        del self._rest[:end]
        if not self._data and (events := _plain_events(block)):
            return events
        lines = block.splitlines()
        if self._is_json_lines:
            return [parsed(line) for line in lines if line]
        return self._server_sent([*lines, b""] if is_last else lines)

    def whole(self) -> Any:
        """The body, if it is no stream."""
        return parsed(bytes(self._rest))

    def _begins_a_stream(self) -> bool:
        opening = bytes(self._rest[:256]).lstrip(_BLANK)
        if self._is_json_lines:  # a document that is indented has only a brace on its first line
            return opening.startswith(b'{"')
        if is_server_sent := opening.startswith(_SERVER_SENT):
            self._rest = self._rest.lstrip(_BLANK)
        return is_server_sent

    def _server_sent(self, lines: list[bytes]) -> list[Any]:
        events, data = [], self._data
        for line in lines:
            if line.startswith(b"data:"):
                data.append(line[5:])
            elif line and not line.startswith(_SERVER_SENT):  # Gemini sends an error as bare JSON
                data.append(line)
            elif data and not line:
                events.append(parsed(b"\n".join(data)))
                data.clear()
        return events


def _plain_events(block: bytes) -> list[Any] | None:
    """A short cut for whole events of one `data` line each, which are parsed as one list."""
    if not (block.startswith(b"data: ") and block.endswith(b"\n\n")):
        return None
    listed = b"[%b]" % _merge_texts(block)[6:-2].replace(b"\n\ndata: ", b",")
    is_done = listed.endswith(b",[DONE]]")
    events = parsed(listed[:-8] + b',"[DONE]"]' if is_done else listed)
    return events if type(events) is list else None


def _merge_texts(block: bytes) -> bytes:
    """A run of Chat Completions events that differ only in their text, as one event with all of it.

    Between two such texts stands the same seam: the end of one event and the start of the next.
    """
    found = _SEAM.search(block, len(block) // 2) if len(block) > _MANY_EVENTS else None
    if found is None:
        return block
    seam = found[1]
    first, *texts, last = block.split(seam)
    text = b"".join(texts)
    # Whatever else lay between two seams has a bare quote, and so is no string.
    is_text = b'"' not in text.replace(b"\\\\", b"").replace(b'\\"', b"")
    return seam.join([first, text, last]) if texts and is_text else block


def parsed(data: bytes) -> Any:
    """The JSON value in `data`, or else its text."""
    try:
        return loads(data)
    except (ValueError, RecursionError) as error:
        reraise_if_from_signal(error)
        return data.decode(errors="replace").strip()
