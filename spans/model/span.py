"""The span, and the record: one line of a log, which holds a whole span or an event of one."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

from msgspec import Raw, Struct, field

from tracetui.spans.model.shared_values import Values
from tracetui.spans.model.usage import Usage

FORMAT_VERSION = 1

Kind = Literal["graph", "node", "router", "model", "tool", "retriever", "function", "chain"]
Status = Literal["running", "ok", "error", "interrupted", "cancelled", "unfinished"]
EventKind = Literal["start", "update", "token", "end", "value"]
KINDS: tuple[Kind, ...] = get_args(Kind)
STATUSES: tuple[Status, ...] = get_args(Status)

ABSENT = Raw()
"""A payload that a line does not have. It is empty, and so false."""


def default_status(error: str | None, end: object) -> Status:
    """The status of a span whose line names none."""
    return "error" if error else "unfinished" if end is None else "ok"


class Writer(Struct, frozen=True, gc=False):
    """The process that wrote a run."""

    host: str
    namespace: str | None
    pid: int
    started: float


class _Fields(Struct, omit_defaults=True, gc=False):
    """What a record and a span share; `docs/format.md` says what each field means.

    Payloads stay as the JSON text that was read, until somebody asks for them.
    """

    trace: str | None = None
    id: str | None = None
    parent: str | None = None
    name: str | None = None
    kind: Kind | None = None
    start: int | None = None
    end: int | None = None
    status: Status | None = None
    error: str | None = None
    traceback: str | None = None
    model: str | None = None
    usage: Usage | None = None
    finish: str | None = None
    first_token: int | None = None
    cached: bool | None = None
    call_id: str | None = None
    wrote: list[str] | None = None
    dropped: list[str] | None = None
    next: list[str] | None = None
    step: int | None = None
    attempt: int | None = None
    source: str | None = None
    meta: dict[str, Any] | None = None
    raw_input: Raw = field(default=ABSENT, name="input")
    raw_output: Raw = field(default=ABSENT, name="output")
    raw_interrupt: Raw = field(default=ABSENT, name="interrupt")
    raw_params: Raw = field(default=ABSENT, name="params")
    raw_tools: Raw = field(default=ABSENT, name="tools")


SPAN_FIELDS = _Fields.__struct_fields__
PAYLOADS = ("input", "output", "interrupt", "params", "tools")


class Record(_Fields, forbid_unknown_fields=True, gc=False):
    """One line of a log. With no `event`, it is a whole span. Times are microseconds."""

    event: EventKind | None = None
    v: Literal[1] | None = None
    asked: str | None = None
    writer: Writer | None = None
    time: int | None = None
    text: str | None = None
    ref: str | None = None
    value: Raw = ABSENT
    join: Raw = ABSENT


class Span(_Fields, eq=False, gc=False):
    """One step of a run. Times are microseconds since the Unix epoch.

    Payloads are decoded each time that they are asked for, and share structure with those of the
    run's other spans: read them, do not change them.
    """

    trace: str = ""
    id: str = ""
    name: str = ""
    kind: Kind = "function"
    start: int = 0
    status: Status = "ok"
    values: Values = Values.NONE
    children: Sequence["Span"] = ()
    """By start. A span has no link upwards, so that a run is freed at once: ask `Run.parent`."""
    depth: int = 0
    """0 on a root. Current for the spans of the last `Run.spans`."""
    tokens: Sequence[tuple[int, str]] = ()
    """Streamed text, as time and piece."""

    @property
    def input(self) -> Any:
        return self.values.decode(self.raw_input)

    @property
    def output(self) -> Any:
        return self.values.decode(self.raw_output)

    @property
    def interrupt(self) -> Any:
        return self.values.decode(self.raw_interrupt)

    @property
    def params(self) -> Any:
        return self.values.decode(self.raw_params)

    @property
    def tools(self) -> Any:
        return self.values.decode(self.raw_tools)

    @property
    def streamed(self) -> str:
        """The text that has been streamed so far."""
        return "".join([text for _, text in self.tokens])

    @property
    def duration(self) -> int | None:
        """Microseconds, or None with no end. `Run.end_of` gives an open span's extent."""
        return None if self.end is None else self.end - self.start

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name!r} {self.status} id={self.id!r}>"
