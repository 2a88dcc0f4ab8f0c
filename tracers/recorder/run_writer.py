"""Spans as events in a log: their starts, ends and streamed text. Nothing here knows a callback."""

import time
from dataclasses import dataclass
from typing import Any

import orjson
from langchain_core.messages import AIMessage

from tracetui.spans.model import json_codec
from tracetui.spans.model.input_preview import what_was_asked
from tracetui.spans.model.span import FORMAT_VERSION
from tracetui.tracers.ids import new_id, new_trace_id
from tracetui.tracers.masking import Masker
from tracetui.tracers.recorder.logfile import LogFile
from tracetui.tracers.recorder.resource import writer
from tracetui.tracers.serialize.dedup import DedupSerializer
from tracetui.tracers.serialize.to_json import Serializer

Fields = dict[str, Any]
_VERSION: Fields = {"v": FORMAT_VERSION}


@dataclass(frozen=True, slots=True)
class Options:
    masker: Masker
    content: bool
    meta: Fields
    """What each run records of where it came from."""


class RunWriter:
    """Writes the events of one run."""

    def __init__(self, file: LogFile, options: Options) -> None:
        self.trace = trace = new_trace_id()
        self.options = options
        self._file = file
        self._clock = time.time_ns() - time.monotonic_ns()
        self._generation = -1
        self._root: str | None = None
        self._open: dict[str, bytes] = {}  # the start of each span that has not ended
        self._lines: list[bytes] = []
        lines = self._lines

        def emit(ref: str, field: str, content: Any) -> None:
            lines.append(_line({"event": "value", "trace": trace, "ref": ref, field: content}))

        self._values = DedupSerializer(options.masker, emit)

    def now(self) -> int:
        return (time.monotonic_ns() + self._clock) // 1000

    def start(
        self, parent: str | None, name: str, kind: str, fields: Fields, payloads: Fields
    ) -> str:
        """Write a span's start, and return its id. `fields` are plain, and `payloads` anything."""
        span = new_id()
        event = {
            "event": "start",
            "trace": self.trace,
            "id": span,
            "parent": parent,
            "name": name,
            "kind": kind,
            "start": self.now(),
            **fields,
        }
        if parent is None:
            self._root = span
            event = _VERSION | event | {"writer": writer()}
            del event["parent"]
        # These follow the last event closely, and repeat a state that later spans have too.
        in_passing = parent is not None and (kind == "node" or kind == "router")
        self._open[span] = self._write(event, payloads, in_passing)
        return span

    def end(self, span: str, fields: Fields, payloads: Fields) -> None:
        event = {"event": "end", "trace": self.trace, "id": span, "end": self.now(), **fields}
        self._write(_VERSION | event if span is self._root else event, payloads)
        self._open.pop(span, None)

    def update(self, span: str, fields: Fields) -> None:
        event = {"event": "update", "trace": self.trace, "id": span, **fields}
        line = self._write(_VERSION | event if span is self._root else event, {})
        if span in self._open:
            self._open[span] += line

    def token(self, span: str, text: str) -> None:
        self._write(
            {"event": "token", "trace": self.trace, "id": span, "time": self.now(), "text": text},
            {},
        )

    def plain(self, value: Any) -> Any:
        """`value` for a field that cannot hold shared values."""
        return Serializer(self.options.masker).payload(value)

    def asked(self, value: Any) -> Fields:
        """The field that says what a run with this input was asked."""
        if not self.options.content:
            return {}
        return {"asked": what_was_asked(_Glance(self.options.masker).payload(value))}

    def has_open_spans(self) -> bool:
        return bool(self._open)

    def release(self) -> None:
        """Let go of the run's values. It may still write events."""
        with self._file.lock:
            self._values.forget()

    def _write(self, event: Fields, payloads: Fields, in_passing: bool = False) -> bytes:
        """Returns the event's own line, whether or not the file could take it."""
        file, lines, values = self._file, self._lines, self._values
        with file.lock:
            generation = file.check(in_passing)
            if generation is None:
                return _line(event)
            if generation != self._generation:
                self._generation = generation
                values.forget()
                lines += list(self._open.values())
            if self.options.content:
                for name, value in payloads.items():
                    if name == "tools":
                        event[name] = values.tools(value)
                    elif type(value) is AIMessage:
                        event[name] = values.reply(value)
                    else:
                        event[name] = values.payload(value)
            line = _line(event)
            if lines:  # they wait until they are written, should Ctrl-C come between
                file.append(b"".join([*lines, line]))
                lines.clear()
            else:
                file.append(line)
        return line


class _Glance(Serializer):
    """Only where a question could be: the ends of long lists, and the start of long texts."""

    def _new_text(self, text: str) -> Any:
        return self._masker.text(text[:4096])

    def _list(self, items: list[Any], name: str) -> Any:
        return super()._list(items if len(items) <= 16 else items[:2] + items[-14:], name)


def _line(event: Fields) -> bytes:
    try:
        return orjson.dumps(event, option=orjson.OPT_APPEND_NEWLINE)
    except TypeError:  # a long integer, or half a surrogate pair
        return json_codec.dumps(event) + b"\n"
