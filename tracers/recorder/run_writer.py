"""One run as the events of a log: the starts, ends and streamed text of its spans."""

import time
from typing import Any

import orjson

from tracetui.spans.model import json_codec
from tracetui.spans.model.input_preview import is_question, what_was_asked
from tracetui.spans.model.span import FORMAT_VERSION
from tracetui.tracers.ids import new_id, new_trace_id
from tracetui.tracers.recorder.destination import Destination
from tracetui.tracers.recorder.open_lines import OpenLines
from tracetui.tracers.recorder.options import Fields as Fields
from tracetui.tracers.recorder.options import Options
from tracetui.tracers.recorder.resource import writer
from tracetui.tracers.serialize.dedup import DedupSerializer
from tracetui.tracers.serialize.to_json import Serializer
from tracetui.tracers.system import time_ns

_VERSION: Fields = {"v": FORMAT_VERSION}
_NAMING = frozenset(["name", "model", "wrote", "next", "known_nodes", "dropped", "unset"])
_NAMES_KEPT = 1000


class RunWriter:
    """In each event, `fields` are plain, and masked but for names. `payloads` may be anything."""

    def __init__(self, log: Destination, options: Options) -> None:
        self.trace = new_trace_id()
        self.log, self.options = log, options
        self._clock = time_ns() - time.perf_counter_ns()
        self._generation: int | None = None
        self._root: str | None = None
        self._open = OpenLines()
        self._waiting: list[bytes] = []  # kept until they are written, should Ctrl-C come between
        self._serializer: DedupSerializer | None = None
        self._plain_names = options.masker.ordinary_names
        self._ended = self._last_end = self._unwritten = 0

    def now(self) -> int:
        return (time.perf_counter_ns() + self._clock) // 1000

    def start(
        self, parent: str | None, name: str, kind: str, fields: Fields, payloads: Fields
    ) -> str:
        """Write a span's start, and return its id."""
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
        if name not in self._plain_names or kind in ("model", "tool", "graph"):
            self._mask_names(event)
        # These follow the last event closely, and repeat a state that later spans have too.
        in_passing = parent is not None and (kind == "node" or kind == "router")
        with self.log.lock:
            if parent is None:
                self._root = span
                event = _VERSION | event | {"writer": writer()}
                del event["parent"]
                self.log.before_run()
            self._open.spans[span] = self._write(event, payloads, in_passing)
        return span

    def end(self, span: str, fields: Fields, payloads: Fields, in_passing: bool = False) -> None:
        with self.log.lock:
            now = self.now()
            event = {"event": "end", "trace": self.trace, "id": span, "end": now, **fields}
            if fields:
                self._mask_names(event)
            if span is self._root:
                event = _VERSION | event | {"value_events": 0}
            self._write(event, payloads, in_passing)
            if self._open.spans.pop(span, None):
                self._ended += 1
                self._last_end = now
            if self._open.room < 0:
                self._forget_values()

    def update(self, span: str, fields: Fields, payloads: Fields) -> None:
        event = {"event": "update", "trace": self.trace, "id": span, **fields}
        with self.log.lock:
            line = self._write(_VERSION | event if span is self._root else event, payloads)
            if span in self._open.spans:
                self._open.spans[span] += line

    def token(self, span: str, part: str | None, text: str) -> None:
        event = {"event": "token", "trace": self.trace, "id": span, "time": self.now()}
        with self.log.lock:
            self._write(event | ({"part": part} if part else {}) | {"text": text}, {})

    def log_record(self, span: str, fields: Fields) -> None:
        event = {"event": "log", "trace": self.trace, "id": span, "time": self.now(), **fields}
        with self.log.lock:
            self._write(event, {})

    def plain(self, value: Any) -> Any:
        """`value` for a field that cannot hold shared values."""
        return Serializer(self.options.masker).payload(value)

    def asked(self, value: Any) -> Fields:
        """The field that says what a run with this input was asked."""
        if not self.options.content:
            return {}
        return {"asked": what_was_asked(_Preview(self.options.masker).payload(value))}

    def restrict(self, options: Options) -> None:
        """From now on, also withhold what `options` do."""
        if (stricter := self.options.stricter(options)) is not self.options:
            with self.log.lock:
                self.options, self._plain_names = stricter, stricter.masker.ordinary_names
                self._serializer = None

    def note_lost_event(self) -> None:
        """Mark the run as incomplete."""
        with self.log.lock:
            self._unwritten += 1
            if self._unwritten == 1:
                self.log.defer(self._loss())

    def release(self) -> None:
        """Let go of the run's values. It may still write events."""
        with self.log.lock:
            self._forget_values()
            if self._unwritten:
                self.log.flush()

    def _new_serializer(self) -> DedupSerializer:
        trace, waiting, keep = self.trace, self._waiting, self._open.add_value

        def emit(ref: str, field: str, content: Any) -> None:
            line = _line({"event": "value", "trace": trace, "ref": ref, field: content})
            waiting.append(line)
            keep(ref, line)

        return DedupSerializer(self.options.masker, emit)

    def _write(self, event: Fields, payloads: Fields, in_passing: bool = False) -> bytes:
        """Returns the event's own line, whether or not the log could take it."""
        generation = self.log.check(in_passing)
        if generation is None:
            return self._lose(event)
        if generation != self._generation:
            self._catch_up(generation)
        options = self.options
        if payloads and options.content:
            # A signal handler or a finalizer may record a span in the middle of this one.
            serializer, self._serializer = self._serializer or self._new_serializer(), None
            for name, value in payloads.items():
                event[name] = serializer.serialize(name, value)
            self._serializer = serializer if options is self.options else None
        if "value_events" in event:  # known only now; by it a reader sees that none is missing
            event["value_events"] = self._open.value_events
        line = _line(event)
        if self._append_with_values(line) if self._waiting else self.log.append(line):
            return line
        return self._lose({key: event[key] for key in event if key not in payloads})

    def _append_with_values(self, line: bytes) -> bool:
        is_written = self.log.append(b"".join([*self._waiting, line]))
        self._waiting.clear()
        return is_written

    def _mask_names(self, event: Fields) -> None:
        for field in _NAMING.intersection(event):
            names = event[field]
            if type(names) is str:
                event[field] = self._name(names)
            elif not self._plain_names.issuperset(names):
                event[field] = list(map(self._name, names))

    def _name(self, name: str) -> str:
        """A name may be made of a question or a URL. A short identifier is the code's own."""
        is_plain = name in self._plain_names or (len(name) < 19 and name.isidentifier())
        masked = name if is_plain else self.options.masker.text(name)
        if masked == name and len(self._plain_names) < _NAMES_KEPT:
            self._plain_names.add(name)
        return masked

    def _catch_up(self, generation: int) -> None:
        """Earlier lines may be gone: say so, and repeat those that the open spans need."""
        before, self._generation = self._generation, generation
        if before is None and not self._unwritten:
            return
        self._forget_values()
        self._waiting += [*self._open.repeat(), self._loss()]
        self.log.repeated += sum(map(len, self._waiting))

    def _forget_values(self) -> None:
        self._serializer = None
        self._open.prune()

    def _lose(self, event: Fields) -> bytes:
        """An event without its payloads is short, and may get written where the whole did not."""
        line = _line(event)
        self.note_lost_event()
        if event["event"] not in ("token", "log"):
            self.log.defer(line)
        return line

    def _loss(self) -> bytes:
        event = {"event": "loss", "trace": self.trace, "id": self._root}
        counts = {"unwritten": self._unwritten, "ended": self._ended}
        return _line(_VERSION | event | {"time": self._last_end or self.now()} | counts)


class _Preview(Serializer):
    """Only where a question could be: the ends of long lists, and the start of long texts."""

    def _new_text(self, text: str) -> Any:
        return self._masker.apply(text[:4096])

    def _list(self, items: list[Any], name: str) -> Any:
        last = super()._list(items[-1:], name)
        if len(items) < 2 or is_question(last[0]):
            return last
        return super()._list(items if len(items) <= 16 else items[:2] + items[-14:], name)


def _line(event: Fields) -> bytes:
    try:
        return orjson.dumps(event, option=orjson.OPT_APPEND_NEWLINE)
    except TypeError:  # a long integer, or half a surrogate pair
        return json_codec.dumps(event) + b"\n"
