"""The recorded calls, and the order in which to try them for a call that is being made."""

import os
import re
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any

from msgspec import Struct, structs

from tracetui.spans.log import Log
from tracetui.spans.model import json_codec
from tracetui.spans.model.errors import InputError
from tracetui.spans.model.ids import ids_meant, short_id
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span
from tracetui.tracers.rerun.plan import Plan
from tracetui.tracers.rerun.request import Digests, Request, read_request
from tracetui.tracers.serialize import volatile

_HOW = "Record one with `tracetui run -o FILE -- COMMAND`"
_VOLATILE = re.compile(f"{volatile.UUID}|{volatile.TIME}|{volatile.LABEL}")


class Recorded(Struct, eq=False):
    """A call of the log that can be answered."""

    span: Span
    run: Run
    request: Request
    is_used: bool = False

    @property
    def ids(self) -> set[str]:
        """Those that name it as a step: its own, and its ancestors'."""
        return {self.span.id, *(above.id for above in self.run.ancestors(self.span))}


class Recording:
    def __init__(self, runs: list[Run]) -> None:
        self.runs = runs
        digests: Digests = {}
        calls = [
            Recorded(span, run, _request(span, run, digests))
            for run in runs
            for span in run.by_id.values()
            if span.raw_rerun_match
        ]
        self.calls = {call.span.id: call for call in sorted(calls, key=lambda c: c.span.start)}
        self.tools = {call.span.name for call in calls if call.span.kind == "tool"}
        self._queues: defaultdict[Hashable, deque[Recorded]] = defaultdict(deque)
        for call in self.calls.values():
            for group in (call.request.key, call.request.family):
                for place in _places(call.request):
                    self._queues[group, place].append(call)

    def candidates(self, request: Request) -> Iterator[Recorded]:
        """The unused calls that may match: equal ones first, and of those the nearest in place."""
        tried: set[Recorded] = set()
        for group in (request.key, request.family):
            for place in _places(request):
                queue = self._queues.get((group, place))
                while queue and queue[0].is_used:
                    queue.popleft()
                for call in queue or ():
                    if not call.is_used and call not in tried:
                        tried.add(call)
                        yield call

    def below(self, span: Span) -> Iterator[Recorded]:
        """The calls that `span` made."""
        pending = list(span.children)
        while pending:
            child = pending.pop()
            pending += child.children
            if child.id in self.calls:
                yield self.calls[child.id]

    @cached_property
    def replies(self) -> dict[str, Recorded]:
        """The models' calls, by the id of their reply."""
        outputs = ((call.span.output, call) for call in self._of_kind("model"))
        return {out["id"]: call for out, call in outputs if type(out) is dict and out.get("id")}

    @cached_property
    def returned(self) -> dict[str, int]:
        """The UUIDs, times and labels that tools and retrievers returned, and when first."""
        found: dict[str, int] = {}
        for call in self._of_kind("tool", "retriever"):
            end = call.span.last_heard
            for text in _VOLATILE.findall(json_codec.dumps(call.span.output).decode()):
                found[text] = min(found.get(text, end), end)
        return found

    def _of_kind(self, *kinds: str) -> list[Recorded]:
        return [call for call in self.calls.values() if call.span.kind in kinds]


def _places(request: Request) -> list[Hashable]:
    """Ever looser ways to be in the same place."""
    places: list[Hashable] = [(request.task, request.nodes), request.task, request.nodes[-1:], None]
    return (
        [(request.call_id, request.task), request.call_id, *places] if request.call_id else places
    )


def _request(span: Span, run: Run, digests: Digests) -> Request:
    nodes = tuple(above.name for above in run.ancestors(span) if above.kind == "node")
    names = ("kind", "name", "model", "call_id", "input", "params", "tools", "rerun_match")
    started = {name: getattr(span, name) for name in names}
    if span.source:  # a function's model is known only from its reply
        del started["model"]
    try:
        return read_request(started, nodes[::-1], digests)
    except (AttributeError, LookupError, TypeError):
        raise InputError(f"span {short_id(span.id)} of the log is damaged. {_HOW}") from None


def load(plan: Plan) -> Recording:
    """The recording of a plan that has been through `prepare`."""
    if not plan.traces:
        return Recording([])
    with Log([plan.log]) as log:
        log.read_all()
        return Recording([log.run(trace) for trace in plan.traces])


def prepare(plan: Plan, choice: str | None) -> tuple[Plan, Recording]:
    """Check the log and the options. The plan gains its runs, and its ids in full."""
    plan.ignored()
    path = os.path.abspath(os.path.expanduser(plan.log))
    if not os.path.isfile(path):
        raise InputError(f"there is no log at {plan.log}. {_HOW}")
    with Log([path]) as log:
        log.read_all()
        if log.bad_line_count or log.gaps():
            raise InputError(f"{plan.log} is damaged: {log.notes(1)[0]}. {_HOW}")
        runs = list(map(log.run, log.find(choice or "all")))
    if not runs:
        raise InputError(f"{plan.log} holds no runs. {_HOW}")
    for run in runs if choice else runs[-1:]:
        if run.root.launch is None:
            raise InputError(f"{plan.log} is of format 1 or another tool's: no rerun. {_HOW}")
    runs = runs if choice else _of_one_launch(runs, path, [*plan.live, *plan.answer])
    recording = Recording(runs)
    _check(recording, plan.log)
    return _resolved(structs.replace(plan, log=path), recording), recording


def _of_one_launch(runs: list[Run], path: str, steps: list[str]) -> list[Run]:
    """The last launch, or the one that has a span among `steps`. No rerun of this very log."""
    runs = [run for run in runs if run.root.launch and run.root.recording != path]
    ids = [step for step in steps if re.fullmatch("[0-9a-f]{8,}", step)]
    named = [run for run in runs if any(ids_meant(each, run.by_id) for each in ids)]
    launch = (named or runs)[-1].root.launch if runs else None
    return [run for run in runs if run.root.launch == launch]


def _check(recording: Recording, name: str) -> None:
    for run in recording.runs:
        if any(root.incomplete for root in run.roots):
            raise InputError(f"run {short_id(run.trace)} of {name} has lost lines. {_HOW}")
    if any(not call.span.raw_input for call in recording.calls.values()):
        raise InputError(f"{name} has no content. {_HOW}, and without --no-content")


def _resolved(plan: Plan, recording: Recording) -> Plan:
    calls = recording.calls.values()
    names = {"all"}.union(*(call.request.steps for call in calls))

    def resolve(step: str, option: str | None) -> str:
        if step in names:
            return step
        ids = set().union(*(call.ids for call in calls))
        found = ids_meant(step, ids) if len(step) >= 4 else []
        if len(found) != 1 and option:
            known = ", ".join(sorted(names)[:20])
            raise InputError(f"{option} {step}: the log has no such step. It has {known}")
        return found[0] if len(found) == 1 else step

    answers: dict[str, Any] = {resolve(step, "--answer"): v for step, v in plan.answer.items()}
    return structs.replace(
        plan,
        live=[resolve(step, "--live") for step in plan.live],
        allow=[resolve(step, None) for step in plan.allow],
        answer=answers,
        traces=[run.trace for run in recording.runs],
    )
