"""A foreign span on its way to being a record: a format fills it in, and `record` tidies it."""

from typing import Any

from msgspec import Struct

from tracetui.spans.genai import langchain_objects
from tracetui.spans.genai.coerce import MISFIT, Object, as_text, first, from_repr, is_empty, unwrap
from tracetui.spans.importers.normalize import exceptions, graph_structure, model_call
from tracetui.spans.model.json_codec import raw
from tracetui.spans.model.span import ABSENT, Kind, Record
from tracetui.spans.model.timestamps import LEAST_MICROS, LEAST_NANOS, to_micros
from tracetui.spans.model.usage import Usage


class Draft(Struct):
    """Payloads are as the other tool wrote them, and None where it wrote none."""

    trace: str | None
    id: str | None
    parent: str | None
    name: str
    meta: Object
    start: int | None = None
    end: int | None = None
    kind: Kind | None = None
    failed: bool = False
    error: str | None = None
    """Without `failed`, an exception that the tool saw and did not count as a failure."""
    traceback: str | None = None
    input: Any = None
    output: Any = None
    system: Any = None
    """A model's instructions, where they are kept apart from its messages."""
    model: str | None = None
    usage: Usage | None = None
    params: Object = {}
    tools: Any = None
    finish: str | None = None
    first_token: int | None = None
    call_id: str | None = None
    is_patch: bool = False
    """Whether it only adds to a span that comes whole elsewhere."""
    exact: Record | None = None
    """The span itself, if tracetui exported it."""

    def time(self, field: str, value: Any, per_micro: int | None = None) -> int | None:
        """`value` in microseconds, by its size unless the unit is known. No time goes to `meta`."""
        if not value or value == "0":
            return None
        try:
            if per_micro is None or (isinstance(value, str) and not value.isdecimal()):
                micros = to_micros(value)
            else:
                micros = int(value) // per_micro
            if 0 <= micros < LEAST_NANOS - LEAST_MICROS:
                # A log takes a smaller number for a larger unit, so a clock that began at zero
                # is moved to 1973.
                return micros if micros >= LEAST_MICROS else micros + LEAST_MICROS
        except MISFIT:
            pass
        self.meta[f"unreadable_{field}"] = value
        return None

    def set_payloads(self, given: Any, returned: Any) -> None:
        """Fill in the input and output. One that is known already leaves the other in `meta`."""
        for side, value in (("input", given), ("output", returned)):
            if getattr(self, side) is None:
                setattr(self, side, value)
            elif value is not None and value != getattr(self, side):
                self.meta[f"raw_{side}"] = value

    def add_meta(self, fields: Object) -> None:
        """Keep `fields`. One whose name is taken gets a prefix: masks go by how a name ends."""
        for key, value in fields.items():
            if not is_empty(value):
                while self.meta.setdefault(key, value) != value and value == value:
                    key = f"other.{key}"

    def record(self) -> Record:
        if self.exact is not None:
            return self.exact
        record = Record(self.trace, self.id, self.parent, self.name, self.kind or "function")
        try:
            self._tidy()
        except MISFIT as error:  # the values stay as they were written
            self.meta["unreadable"] = f"{type(error).__name__}: {error}"
        record.start, record.end, record.first_token = self.start, self.end, self.first_token
        record.model, record.usage, record.finish = self.model, self.usage, self.finish
        record.call_id, record.meta = self.call_id, self.meta
        record.raw_input = ABSENT if self.input is None else raw(self.input)
        record.raw_output = ABSENT if self.output is None else raw(self.output)
        record.raw_params = raw(self.params) if self.params else ABSENT
        record.raw_tools = raw(self.tools) if self.tools else ABSENT
        if self.failed or self.error:
            exceptions.settle(record, self.failed, self.error, self.traceback)
        if self.is_patch:
            record.event = "update" if self.end is None else "end"
            record.name = record.kind = record.start = None
        elif "langgraph_node" in self.meta:
            graph_structure.mark_node(record)
        record.meta = record.meta or None
        return record

    def _tidy(self) -> None:
        if self.kind == "model":
            model_call.tidy(self)  # type: ignore[arg-type]
            return
        given, returned = unwrap(self.input), unwrap(self.output)
        self.input, self.output = langchain_objects.plain(given), langchain_objects.plain(returned)
        if self.kind == "tool" or self.is_patch:
            self._tidy_tool()
        elif self.kind == "retriever":
            self.input, self.output = _sole(self.input, "query"), _sole(self.output, "documents")

    def _tidy_tool(self) -> None:
        # LangChain may give the arguments as text, or the whole call, under a key of its own.
        given = _sole(self.input, "input")
        arguments = from_repr(given)
        if isinstance(arguments, dict) and (isinstance(given, str) or "args" in arguments):
            self.input = arguments
        call_id = first(self.meta, "tool_call_id", "lc_tool_call_id")
        match self.input:
            case {"type": "tool_call", "args": arguments, "id": call_id}:
                self.input = arguments
        match self.output:
            case {"role": "tool", "content": content, "tool_call_id": call_id, **rest}:
                if rest.pop("status", None) == "error":
                    self.failed, self.error = True, self.error or as_text(content)
                self.output = content
                if rest:
                    self.add_meta({"message": rest})
        self.call_id = self.call_id or as_text(call_id)


def _sole(value: Any, key: str) -> Any:
    """What is inside an object that only wraps it."""
    return value[key] if isinstance(value, dict) and value.keys() == {key} else value


def as_records(drafts: list[Draft]) -> list[Record]:
    """A span with no readable start is placed at its end, or with its batch, so as not to be lost.

    Raises `ValueError` if nothing in the batch has a time.
    """
    traces = {draft.id: draft.trace for draft in drafts}
    for draft in drafts:
        if not draft.trace:  # one whose parent is elsewhere is left to the index
            draft.trace = traces.get(draft.parent) if draft.parent else draft.id or "untraced"
            traces[draft.id] = draft.trace
        draft.is_patch = draft.is_patch and bool(draft.trace and draft.id)
    if undated := [d for d in drafts if d.start is None and not (d.is_patch or d.exact)]:
        earliest = min(filter(None, (draft.start or draft.end for draft in drafts)), default=None)
        if earliest is None:
            said = undated[0].meta.get("unreadable_start")
            raise ValueError(f"{str(said)[:40]!r} is not a time" if said else "a span has no start")
        for draft in undated:
            draft.start = draft.end or earliest
            draft.meta.setdefault("unreadable_start", None)
    return [draft.record() for draft in drafts]
