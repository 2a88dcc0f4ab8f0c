"""The span, and the record: one line of a log, which holds a whole span or an event of one."""

from collections.abc import Sequence
from enum import Flag, auto
from typing import Annotated, Any, Literal, NamedTuple, get_args

from msgspec import Raw, Struct, field

from tracetui.spans.model.shared_values import Values
from tracetui.spans.model.usage import Usage

FORMAT_VERSION = 2
Version = Literal[1, 2]

Kind = Literal[
    "graph",
    "node",
    "router",
    "model",
    "tool",
    "retriever",
    "function",
    "chain",
    "embedding",
    "request",
]
Status = Literal["running", "ok", "error", "interrupted", "cancelled", "unfinished"]
EventKind = Literal["start", "update", "token", "end", "value", "loss", "log"]
Part = Literal["reasoning", "arguments"]
TestOutcome = Literal["passed", "failed", "skipped", "xfailed", "xpassed"]
KINDS: tuple[Kind, ...] = get_args(Kind)
CALL_KINDS: tuple[Kind, ...] = ("model", "embedding")
"""The kinds whose tokens are paid for."""
PROGRESS_KINDS: tuple[Kind, ...] = ("node", "graph", *CALL_KINDS)
"""The kinds that get a run on, however often they repeat. So does a tool that a model asked for."""
STATUSES: tuple[Status, ...] = get_args(Status)
TEST_OUTCOMES: tuple[TestOutcome, ...] = get_args(TestOutcome)

ABSENT = Raw()
"""A payload that a line does not have. It is empty, and so false."""


def default_status(error: str | None, end: object) -> Status:
    """The status of a span whose line names none."""
    return "error" if error else "unfinished" if end is None else "ok"


def provider_in(params: object) -> str | None:
    """Format 1 has a call's provider only among its `params`."""
    provider = params.get("provider") if isinstance(params, dict) else None
    return provider if isinstance(provider, str) else None


class Writer(Struct, frozen=True, gc=False):
    """The process that wrote a run."""

    host: str
    namespace: str | None
    pid: int
    started: float


class LogRecord(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """What the program logged within a span. `level` is Python's name for it, in lower case."""

    time: int
    level: str
    logger: str | None = None
    text: str | None = None
    traceback: str | None = None

    @property
    def is_warning(self) -> bool:
        """Whether it is a warning or worse."""
        return self.level.lower() in ("warn", "warning", "error", "critical", "fatal")


class Trait(Flag):
    """What a field's type does not say about it."""

    AT_START = auto()
    """Known when the span starts. Any other field is known when it ends."""
    TIME = auto()
    ID = auto()
    NOTE = auto()
    """Only a rerun reads it, so a search does not."""


class _Fields(Struct, omit_defaults=True, gc=False):
    """The one declaration of a span's fields; `docs/format.md` says what each means.

    Payloads stay as the JSON text that was read, until somebody asks for them.
    """

    trace: Annotated[str | None, Trait.AT_START | Trait.ID] = None
    id: Annotated[str | None, Trait.AT_START | Trait.ID] = None
    parent: Annotated[str | None, Trait.AT_START | Trait.ID] = None
    name: Annotated[str | None, Trait.AT_START] = None
    kind: Annotated[Kind | None, Trait.AT_START] = None
    start: Annotated[int | None, Trait.AT_START | Trait.TIME] = None
    end: Annotated[int | None, Trait.TIME] = None
    status: Status | None = None
    raw_input: Annotated[Raw, Trait.AT_START] = field(default=ABSENT, name="input")
    raw_output: Raw = field(default=ABSENT, name="output")
    raw_interrupt: Raw = field(default=ABSENT, name="interrupt")
    raw_params: Annotated[Raw, Trait.AT_START] = field(default=ABSENT, name="params")
    raw_tools: Annotated[Raw, Trait.AT_START] = field(default=ABSENT, name="tools")
    raw_rerun_match: Annotated[Raw, Trait.AT_START | Trait.NOTE] = field(
        default=ABSENT, name="rerun_match"
    )
    raw_rerun_notes: Annotated[Raw, Trait.NOTE] = field(default=ABSENT, name="rerun_notes")
    error: str | None = None
    traceback: str | None = None
    stack: str | None = None
    model: Annotated[str | None, Trait.AT_START] = None
    provider: Annotated[str | None, Trait.AT_START] = None
    service_tier: str | None = None
    response_id: str | None = None
    usage: Usage | None = None
    cost: float | None = None
    finish: str | None = None
    first_token: Annotated[int | None, Trait.TIME] = None
    cached: bool | None = None
    http_status: int | None = None
    call_id: Annotated[str | None, Trait.AT_START] = None
    wrote: list[str] | None = None
    dropped: list[str] | None = None
    unset: list[str] | None = None
    next: list[str] | None = None
    known_nodes: list[str] | None = None
    caught_interrupts: int | None = None
    step: Annotated[int | None, Trait.AT_START] = None
    attempt: Annotated[int | None, Trait.AT_START] = None
    source: Annotated[str | None, Trait.AT_START] = None
    logs: list[LogRecord] | None = None
    incomplete: Annotated[bool | None, Trait.AT_START] = None
    launch: Annotated[str | None, Trait.AT_START | Trait.ID] = None
    command: Annotated[list[str] | None, Trait.AT_START] = None
    utc_offset: Annotated[int | None, Trait.AT_START] = None
    recording: Annotated[str | None, Trait.AT_START] = None
    recorded_run: Annotated[str | None, Trait.AT_START | Trait.ID] = None
    served: Literal["recorded", "given", "live"] | None = None
    test_outcome: TestOutcome | None = None
    meta: Annotated[dict[str, Any] | None, Trait.AT_START] = None


class SpanField(Struct, frozen=True):
    """A row of `FIELDS`."""

    key: str
    """Its name in a log."""
    attribute: str
    """Its name on a `Span` and a `Record`: a payload's begins with `raw_`."""
    type: Any
    traits: Trait

    @property
    def is_payload(self) -> bool:
        return self.type is Raw

    @property
    def is_text(self) -> bool:
        """Whether it holds the program's own text, outside payloads: what to mask and to search."""
        texts = (str | None, list[str] | None, dict[str, Any] | None, list[LogRecord] | None)
        return self.type in texts and Trait.ID not in self.traits


def _declared(attribute: str, key: str) -> SpanField:
    declared = _Fields.__annotations__[attribute]
    type_, traits = (
        get_args(declared) if hasattr(declared, "__metadata__") else (declared, Trait(0))
    )
    return SpanField(key, attribute, type_, traits)


FIELDS = tuple(map(_declared, _Fields.__struct_fields__, _Fields.__struct_encode_fields__))
"""Go by this table, never by a list of names, so that a new field is not left out."""
PAYLOADS = tuple(each.key for each in FIELDS if each.is_payload)


class Record(_Fields, forbid_unknown_fields=True, gc=False):
    """One line of a log. With no `event`, it is a whole span. Times are microseconds."""

    event: EventKind | None = None
    v: Version | None = None
    asked: str | None = None
    writer: Writer | None = None
    value_events: int | None = None
    time: int | None = None
    text: str | None = None
    part: Part | None = None
    level: str | None = None
    logger: str | None = None
    ref: str | None = None
    value: Raw = ABSENT
    join: Raw = ABSENT
    unwritten: int | None = None
    ended: int | None = None


class Token(NamedTuple):
    """A streamed piece of a reply. With no text, it only shows that the model was at work."""

    time: int
    text: str
    part: Part | None = None
    """None for the reply's own text."""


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
    tokens: Sequence[Token] = ()
    """By time."""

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
    def rerun_match(self) -> Any:
        return self.values.decode(self.raw_rerun_match)

    @property
    def rerun_notes(self) -> Any:
        return self.values.decode(self.raw_rerun_notes)

    @property
    def streamed(self) -> str:
        """The reply's text that has been streamed so far."""
        return self.streamed_part(None)

    def streamed_part(self, part: Part | None) -> str:
        return "".join([token.text for token in self.tokens if token.part == part])

    @property
    def partial_output(self) -> dict[str, str] | None:
        """What was streamed, as a message, if there is any and the span has no output."""
        if self.raw_output or not self.tokens or not any(token.text for token in self.tokens):
            return None
        parts = {part: text for part in get_args(Part) if (text := self.streamed_part(part))}
        return {"role": "assistant", "content": self.streamed} | parts

    @property
    def last_heard(self) -> int:
        """The time of its own last sign of life: its end, a token, a log record or its start."""
        if self.end is not None:
            return self.end
        streamed = self.tokens[-1].time if self.tokens else self.first_token or 0
        return max(self.start, streamed, self.logs[-1].time if self.logs else 0)

    @property
    def is_cut_short(self) -> bool:
        """Whether it stopped with no end, so that its time is only a lower bound."""
        return self.end is None and self.status != "running"

    @property
    def duration(self) -> int | None:
        """Microseconds, or None with no end. `Run.end_of` gives an open span's extent."""
        return None if self.end is None else self.end - self.start

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name!r} {self.status} id={self.id!r}>"
