"""A run as rows: which spans show, how deep, and what each one says of itself."""

import re
from collections.abc import Collection, Generator, Iterator

from tracetui.spans.display import units
from tracetui.spans.display.labels import called, http_status, listed, logged, route
from tracetui.spans.display.middleware import HOOK_ENDINGS, only_kept_count
from tracetui.spans.display.series import Series
from tracetui.spans.display.waterfall import Window
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

HELPER_KINDS = ("chain", "router")
_FRAMEWORK_NAME = re.compile(r"Runnable|Channel|__start__$|_write$|.*(Template|OutputParser)$")
_SLOW_HELPER = 50_000
_SPANS_A_STEP = 500


class Outline:
    """The rows of a run with nothing folded, as lists of one length. `build` fills them.

    Without `helpers`, routers, the framework's own runnables and idle hooks are left out and their
    children move up, unless one is slow, fails by itself, logs a warning or is in `also`; and
    a series has only the row of its first call. With `only`, just those spans and their ancestors
    show.
    """

    def __init__(
        self,
        run: Run,
        *,
        helpers: bool = False,
        also: Collection[str] = (),
        only: Collection[str] | None = None,
    ) -> None:
        self.run = run
        self.spans: list[Span] = []
        self.depths: list[int] = []
        self.ends: list[int] = []
        """For each row, the first row after all of its descendants."""
        self.rows: dict[str, int] = {}
        """By span id."""
        self.visits: dict[str, int] = {}
        """By span id, for a node's second and later visits within its graph."""
        self.series = Series(run, also)
        self.running: list[Span] = []
        self.hidden = 0
        self._first, self._last = 1 << 62, 0
        self._unclosed: list[int] = []
        self._last_visits: dict[tuple[str | None, str], tuple[int, int | None]] = {}
        self._routes: dict[tuple[str | None, int | None], list[str]] = {}
        """Where hidden hooks sent the run, by the graph and the step of the node before them."""
        self._hook_steps: dict[str | None, tuple[int, int]] = {}
        """By graph, the step before its latest row of hidden hooks, and the last of theirs."""
        self._helpers, self._also, self._only = helpers, also, only

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def window(self) -> Window:
        """All of the run's time, up to now while it runs."""
        last = max(self._last, self.run.end_of(self.running[0]) if self.running else 0)
        return Window(min(self._first, last), last)

    def build(self) -> Iterator[None]:
        """Pauses every so often, for a caller that also has keys to answer."""
        only = self._only if self._only is None else (yield from self._with_ancestors(self._only))
        if only is None and not self._helpers:
            yield from self.series.find()
            self.hidden = len(self.series.repeats)
        pending = [(span, 0, False) for span in reversed(self.run.roots)]
        while pending:
            self._add_some(pending, only)
            if pending:
                yield
        for row in self._unclosed:
            self.ends[row] = len(self.spans)

    def _add_some(self, pending: list[tuple[Span, int, bool]], only: set[str] | None) -> None:
        """It makes few calls, as the explorer waits for it in runs of 100,000 spans."""
        repeats = self.series.repeats
        for _ in range(_SPANS_A_STEP):
            if not pending:
                return
            span, depth, in_node = pending.pop()
            kind, end = span.kind, span.end or self.run.last_event
            if span.start < self._first:
                self._first = span.start
            if end > self._last:
                self._last = end
            is_helper = kind in HELPER_KINDS
            if kind == "node":
                self._count_visit(span)
                in_node, is_helper = True, span.name.endswith(HOOK_ENDINGS)
            if span in repeats or (only is not None and span.id not in only):
                continue
            if is_helper and depth and self._hides(span, in_node):
                self.hidden += 1
            else:
                self._add_row(span, depth)
                depth += 1
            if span.children:
                pending += [(child, depth, in_node) for child in reversed(span.children)]
                if span.name == "RunnableWithFallbacks" and span.id not in self.rows:
                    _put_attempts_in_order(pending, span)

    def _add_row(self, span: Span, depth: int) -> None:
        row = self.rows[span.id] = len(self.spans)
        while len(self._unclosed) > depth:
            self.ends[self._unclosed.pop()] = row
        self._unclosed.append(row)
        self.spans.append(span)
        self.depths.append(depth)
        self.ends.append(row + 1)
        if span.status == "running":
            self.running.append(span)

    def _count_visit(self, node: Span) -> None:
        key = node.parent, node.name
        visit, step = self._last_visits.get(key, (0, None))
        # A retry is no new visit, nor is a twin that a fan-out runs in the same step.
        visit += (node.attempt or 1) == 1 and (step is None or step != node.step)
        self._last_visits[key] = visit, node.step
        if visit > 1:
            self.visits[node.id] = visit

    def has_children(self, row: int) -> bool:
        return self.ends[row] > row + 1

    def children(self, row: int) -> Iterator[int]:
        child, end = row + 1, self.ends[row]
        while child < end:
            yield child
            child = self.ends[child]

    def nearest_row(self, span: Span) -> int:
        """The span's row, or else that of its closest ancestor that has one."""
        if span.id in self.rows:
            return self.rows[span.id]
        return next((self.rows[s.id] for s in self.run.ancestors(span) if s.id in self.rows), 0)

    def end_of(self, span: Span) -> int:
        """How far its row's bar reaches."""
        return self.run.end_of(self.series.calls.get(span.id, [span])[-1])

    def elapsed(self, span: Span) -> str:
        """Its row's time: of a series, from the first call to the last."""
        if span.id in self.series.calls:
            return units.duration(self.end_of(span) - span.start)
        return units.elapsed(self.run, span)

    def label(self, span: Span) -> list[tuple[str, str]]:
        """A row's pieces, each with its part: `name` first, and `wrote` last."""
        pieces = [(called(span), "name")]
        if visit := self.visits.get(span.id):
            pieces.append((f" ×{visit}", "visit"))
        if span.attempt or span.http_status or span.served:
            pieces += _how_it_ran(span)
        if times := self.series.times(span):
            pieces.append((f"  {times}", "visit"))
        if (span.next or span.kind == "node") and (targets := self._targets(span)):
            pieces.append((f" → {route(targets)}", "route"))
        if span.logs and (records := logged(span)):
            pieces.append((f"  {records}", "logged"))
        if span.wrote:
            pieces.append((f"  wrote {listed(span.wrote)}", "wrote"))
        return pieces

    def _hides(self, span: Span, in_node: bool) -> bool:
        if self._helpers or span.id in self._also or span.id in (self._only or ()):
            return False
        if span.kind == "node":
            if is_idle := _is_idle_hook(span):
                self._pass_route_back(span)
            return is_idle
        if span.kind == "chain" and not in_node and not _FRAMEWORK_NAME.match(span.name):
            return False  # outside LangGraph, chains are the program's own steps
        return _adds_nothing(span)

    def _pass_route_back(self, hook: Span) -> None:
        if hook.step is None:
            return
        before, last = self._hook_steps.get(hook.parent, (0, None))
        before = before if last == hook.step - 1 else hook.step - 1
        self._hook_steps[hook.parent] = before, hook.step
        if hook.next:
            self._routes[hook.parent, before] = hook.next

    def _targets(self, span: Span) -> list[str] | None:
        """Where a span sent the run. Without `helpers`, that is past any hooks."""
        targets = (self._routes and self._routes.get((span.parent, span.step))) or span.next
        if not targets or self._helpers:
            return targets
        return [name for name in targets if not name.endswith(HOOK_ENDINGS)]

    def _with_ancestors(self, ids: Collection[str]) -> Generator[None, None, set[str]]:
        kept: set[str] = set()
        for number, span_id in enumerate(ids, 1):
            span = self.run.by_id.get(span_id)
            while span is not None and span.id not in kept:
                kept.add(span.id)
                span = self.run.parent(span)
            if not number % _SPANS_A_STEP:
                yield
        return kept


def _put_attempts_in_order(pending: list[tuple[Span, int, bool]], hidden: Span) -> None:
    """LangChain puts some attempts under `with_fallbacks`, and others beside it."""
    first, last_start = len(pending) - len(hidden.children), hidden.children[-1].start
    while first and (sibling := pending[first - 1][0]).parent == hidden.parent:
        if sibling.end is None or sibling.end > last_start:
            break
        first -= 1
    pending[first:] = sorted(pending[first:], key=lambda each: -each[0].start)


def _how_it_ran(span: Span) -> Iterator[tuple[str, str]]:
    if span.attempt and span.attempt > 1:
        yield f" attempt {span.attempt}", "visit"
    if status := http_status(span):
        yield f"  {status}", "status"
    if span.served:
        yield f" [{span.served}]", "live" if span.served == "live" else "status"


def _adds_nothing(helper: Span) -> bool:
    if helper.logs and logged(helper):
        return False
    if helper.status != "ok":
        return any(child.status == helper.status for child in helper.children)
    return bool(helper.children) or (helper.duration or 0) < _SLOW_HELPER


def _is_idle_hook(hook: Span) -> bool:
    if hook.status != "ok" or (hook.duration or 0) >= _SLOW_HELPER or hook.logs:
        return False
    return all(child.kind == "router" for child in hook.children) and only_kept_count(hook)


def outline(run: Run, *, helpers: bool = False, also: Collection[str] = ()) -> Outline:
    """The run's outline, built at once."""
    built = Outline(run, helpers=helpers, also=also)
    for _ in built.build():
        pass
    return built
