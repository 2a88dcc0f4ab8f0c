"""A run: the tree of spans that share a trace id, and its one-line summary."""

from collections.abc import Iterator
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import Struct

from tracetui.spans.model.input_preview import what_was_asked
from tracetui.spans.model.model_calls import Calls, count_calls
from tracetui.spans.model.span import Span, Status, TestOutcome, Writer
from tracetui.spans.model.timestamps import now
from tracetui.spans.model.usage import Usage

if TYPE_CHECKING:
    from tracetui.spans.findings import Finding

_WORST_FIRST = ("running", "unfinished", "error", "interrupted", "cancelled", "ok")
_START, _END, _STATUS, _INCOMPLETE = map(attrgetter, ("start", "end", "status", "incomplete"))


class Summary(Struct, frozen=True, gc=False):
    """What `tracetui runs` prints of a run. `usage` is None if no call reported any."""

    trace: str
    name: str
    start: int
    end: int | None
    status: Status
    thread: str | None
    spans: int
    errors: int
    model_calls: int
    tool_calls: int
    usage: Usage | None
    asked: str
    incomplete: bool = False
    """Whether some of the run's lines are missing from the log."""
    test: str | None = None
    """The id of the test that made it."""
    test_outcome: TestOutcome | None = None

    @property
    def duration(self) -> int | None:
        return None if self.end is None else self.end - self.start


class RunLog(Protocol):
    """The log that a run was read from, for the rules that compare it with other runs."""

    def neighbours(self, trace: str, step: int) -> Iterator[Summary]:
        """The runs before it (`step` -1) or after it (1), the nearest first."""

    def run(self, trace: str) -> "Run": ...


class Run:
    """The spans of one run. `RunBuilder` fills it, and goes on doing so while the run is live."""

    def __init__(self, trace: str) -> None:
        self.trace = trace
        self.by_id: dict[str, Span] = {}
        """Every span, in the order in which they were read."""
        self.tops: dict[str, Span] = {}
        """The spans that have no parent in this run, by id."""
        self.writer: Writer | None = None
        self.log: RunLog | None = None
        self.asked: str | None = None
        """As the writer put it; `summary.asked` is there for any run."""
        self.last_event = 0
        """The latest time on any of the run's lines."""
        self.frozen_at: int | None = None
        """What counts as now, in a replay."""
        self.version = 0
        """Grows with every change."""
        self._spans: list[Span] = []
        self._calls: tuple[int, Calls] | None = None

    def touch(self, *, reshaped: bool) -> None:
        """Record a change; `reshaped` if spans came, went or moved."""
        self.version += 1
        if reshaped:
            self._spans = []

    @property
    def roots(self) -> list[Span]:
        """By start. There are several where parents are missing, or have not been written yet."""
        return sorted(self.tops.values(), key=_START)

    @property
    def root(self) -> Span:
        """The first span that names no parent, or else the first whose parent is missing."""
        return min(self.tops.values(), key=lambda span: (span.parent is not None, span.start))

    @property
    def spans(self) -> list[Span]:
        """Parents before children, siblings by start. A change of the run makes a new list."""
        if not self._spans:
            spans, pending = [], self.roots[::-1]
            for root in pending:
                root.depth = 0
            while pending:
                span = pending.pop()
                spans.append(span)
                if children := span.children:
                    depth = span.depth + 1
                    for child in children:
                        child.depth = depth
                    pending += children[::-1]
            self._spans = spans
        return self._spans

    def parent(self, span: Span) -> Span | None:
        return None if span.parent is None else self.by_id.get(span.parent)

    def ancestors(self, span: Span) -> Iterator[Span]:
        """From the parent upwards."""
        above = self.parent(span)
        while above is not None:
            yield above
            above = self.parent(above)

    def meta_of(self, span: Span) -> dict[str, Any]:
        """The metadata that holds for `span`: its ancestors', overlaid with its own."""
        meta: dict[str, Any] = {}
        for each in reversed([span, *self.ancestors(span)]):
            meta |= each.meta or {}
        return meta

    def end_of(self, span: Span) -> int:
        """How far `span` reaches: to its end, to now while it runs, else to the run's last line."""
        if span.end is not None:
            return span.end
        if span.status == "running":
            return max(span.start, self.frozen_at or now())
        return max(span.start, self.last_event)

    def duration_of(self, span: Span) -> int | None:
        """How long `span` took, or has so far. None if it has no end, and no line came after it."""
        took = self.end_of(span) - span.start
        return took if took or span.end is not None or span.status == "running" else None

    @property
    def outermost(self) -> list[Span]:
        """The roots that name no parent, or else all of them: they give the run its status."""
        if len(self.tops) == 1:
            return list(self.tops.values())
        return [span for span in self.roots if span.parent is None] or self.roots

    @property
    def start(self) -> int:
        return self.outermost[0].start

    @property
    def end(self) -> int | None:
        """That of its last span, which may outlast the root. None while an outermost is open."""
        if None in map(_END, self.outermost):
            return None
        return max([span.end or span.start for span in self.spans])

    @property
    def elapsed(self) -> int:
        """The run's duration; with no end, up to now while it runs, else up to its last line."""
        end = self.end
        return (max(map(self.end_of, self.outermost)) if end is None else end) - self.start

    @property
    def is_cut_short(self) -> bool:
        """Whether it stopped with no end, so that `elapsed` is only a lower bound."""
        return self.status != "running" and None in map(_END, self.outermost)

    @property
    def status(self) -> Status:
        return min(map(_STATUS, self.outermost), key=_WORST_FIRST.index)

    @property
    def thread(self) -> str | None:
        for span in (self.root, *self.spans):
            if span.meta and (thread := span.meta.get("thread_id")) is not None:
                return str(thread)
        return None

    @property
    def test(self) -> str | None:
        test = (self.root.meta or {}).get("test")
        return test if isinstance(test, str) else None

    @property
    def test_outcome(self) -> TestOutcome | None:
        """None until its test has ended."""
        return self.root.test_outcome

    @property
    def calls(self) -> Calls:
        """The real model calls and their tokens, each counted once."""
        if self._calls is None or self._calls[0] != self.version:
            self._calls = self.version, count_calls(self.spans)
        return self._calls[1]

    @property
    def summary(self) -> Summary:
        root, spans, calls = self.root, self.spans, self.calls
        return Summary(
            trace=self.trace,
            name=root.name,
            start=self.start,
            end=self.end,
            status=self.status,
            thread=self.thread,
            spans=len(spans),
            errors=sum([span.status == "error" for span in spans]),
            model_calls=len(calls.models),
            tool_calls=sum([span.kind == "tool" for span in spans]),
            usage=calls.usage,
            asked=self.asked or what_was_asked(root.input),
            incomplete=any(map(_INCOMPLETE, self.tops.values())),
            test=self.test,
            test_outcome=root.test_outcome,
        )

    @property
    def usage(self) -> Usage | None:
        return self.calls.usage

    @property
    def findings(self) -> list["Finding"]:
        """What `tracetui check` reports."""
        from tracetui.spans.findings import check  # the one import against the layers

        return check(self)  # type: ignore[arg-type]

    def __repr__(self) -> str:
        return f"<Run {self.trace!r}, {len(self.by_id)} spans>"
