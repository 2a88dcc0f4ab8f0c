"""A rerun within one process: for each call, it gives an answer, lets it go live, or stops."""

import itertools
import re
import threading
from collections.abc import Callable
from functools import cached_property
from typing import Any, NoReturn

from tracetui.spans.model import json_codec
from tracetui.spans.model.run import Run
from tracetui.tracers.langchain.runs import Step
from tracetui.tracers.masking import Masker
from tracetui.tracers.recorder import context
from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.options import Fields
from tracetui.tracers.rerun import recording, report
from tracetui.tracers.rerun.answers import task_effects
from tracetui.tracers.rerun.answers.answer import Answer, NoAnswer, Source
from tracetui.tracers.rerun.calls import Listener, Pending, Stop, ancestors, inside
from tracetui.tracers.rerun.compare import Comparison, Difference
from tracetui.tracers.rerun.holes import Holes
from tracetui.tracers.rerun.ledger import Ledger
from tracetui.tracers.rerun.plan import Plan
from tracetui.tracers.rerun.recording import Recorded, Recording
from tracetui.tracers.serialize import volatile
from tracetui.tracers.serialize.type_notes import Lost

Build = Callable[[Source], Answer]
Give = Callable[[Any], Answer]
"""A route's ways to make an answer: of a recorded call, and of a value of `--answer`."""
Current = Callable[[], "Session | None"]
"""Gives the session, if a rerun is going on. A hook stays in place after one."""

_LABEL = re.compile(volatile.LABEL.encode())
_NEAREST_OF = 8


class Session:
    def __init__(self, plan: Plan, ledger: Ledger) -> None:
        self.plan, self.ledger = plan, ledger
        self.listener = Listener(self._ended, self._failed)
        self._ignored = plan.ignored()
        self._holes = Holes()
        self._given: set[Recorded] = set()
        self._marked_runs: set[str] = set()
        self._numbers = itertools.count(1)
        self._lock = threading.RLock()

    @cached_property
    def recording(self) -> Recording:
        """Read at the first call, as many of a program's child processes make none."""
        return recording.load(self.plan)

    def stop(self, reason: str, number: int | None = None) -> NoReturn:
        message = f"stopped at call {number}: {reason}" if number else f"stopped: {reason}"
        message = Masker().text(message)
        self.ledger.stop(message)
        raise Stop(message)

    def check_not_stopped(self) -> None:
        if self.ledger.is_stopped:
            raise Stop("the rerun has stopped")

    def decide(self, call: Pending, build: Build, give: Give) -> Answer | None:
        """The call's answer, or None if it is to run for real. Raises `Stop`."""
        self.check_not_stopped()
        with self._lock:
            if call.answer is None and not call.is_live:
                call.number = next(self._numbers)
                try:
                    self._decide(call, build, give)
                except NoAnswer as refusal:
                    self.stop(str(refusal), call.number)
                except Exception as fault:  # the program would catch it, and go on
                    self.stop(f"tracetui could not answer it: {fault!r}", call.number)
        answer: Answer | None = call.answer
        return answer

    def is_in_live_call(self) -> bool:
        """Whether the running code is that of a live call, perhaps on a thread that it started."""
        if inside.get():
            return True
        span = self.running_span()
        calls = (self.listener.open.get(s.id) for s in (span, *ancestors(span))) if span else ()
        return any(call and call.is_live for call in calls)

    def running_span(self) -> OpenSpan | None:
        places = context.places(may_start_run=False)
        return next((p.parent for p in places if p.tracer.recorder is self.listener), None)

    def _decide(self, call: Pending, build: Build, give: Give) -> None:
        outer = inside.get()
        if outer and outer.owner and outer.request.kind == call.request.kind == "model":
            call.is_live = True  # it is how the live model around it does its work
            return
        while not self._try(call, build, give):
            pass  # another process has used the recorded call first

    def _try(self, call: Pending, build: Build, give: Give) -> bool:
        found, difference = self._find(call)
        match, nearest = None if difference else found, found.call if found else None
        steps = call.request.steps | (nearest.ids if nearest else set())
        values = [value for step, value in self.plan.answer.items() if step in steps]
        if not values and steps.isdisjoint(self.plan.live):
            try:
                if match:
                    return self._answer(call, match, build)
                raise NoAnswer(report.mismatch(call.request, nearest, difference))
            except NoAnswer as refusal:
                if not self.plan.allows(steps):
                    self.stop(str(refusal), call.number)
        if match and not self._use(match.call, with_inner=bool(values)):
            return False
        self._serve_otherwise(call, nearest, [give(value) for value in values[-1:]])
        return True

    def _serve_otherwise(
        self, call: Pending, nearest: Recorded | None, given: list[Answer]
    ) -> None:
        if given:
            call.answer = given[0]
        else:
            self._go_live(call)
        self._mark(call, "given" if given else "live", nearest)

    def _find(self, call: Pending) -> tuple[Comparison | None, Difference | None]:
        """The recorded call that matches, or else the nearest and how it differs."""
        misses: list[tuple[Comparison, Difference]] = []
        for recorded in self.recording.candidates(call.request):
            comparison = Comparison(recorded, self.recording, self._holes, self._ignored)
            difference = comparison.request(call.request) or task_effects.difference(comparison)
            if difference is None and self.ledger.is_claimed(recorded.span.id):
                recorded.is_used = True
            elif difference is None:
                return comparison, None
            elif len(misses) < _NEAREST_OF:
                misses.append((comparison, difference))
        size = len(call.request.body.get("messages", ()))
        misses = [miss for miss in misses if not self.ledger.is_claimed(miss[0].call.span.id)]
        misses.sort(key=lambda miss: len(miss[0].call.request.body.get("messages", ())) != size)
        return misses[0] if misses else (None, None)

    def _answer(self, call: Pending, match: Comparison, build: Build) -> bool:
        recorded, request = match.call, call.request
        if recorded.span.call_id and request.call_id:
            match.holes.rename(recorded.span.call_id, request.call_id)
        given = self._given.__contains__
        inner = set(self.recording.below(recorded.span))
        source = Source(recorded, self.recording, match.holes, lambda c: c in inner or given(c))
        try:
            answer = build(source)
        except Lost as lost:
            what = f"{report.place_of(request)} returned {lost}, which a log cannot hold"
            raise NoAnswer(f"{what}. Add --live {request.model or request.name}.") from None
        if answer.cut_after == 0 and self.plan.allows(request.steps | recorded.ids):
            raise NoAnswer("the recording ends within this call")
        if not self._use(recorded, with_inner=True):
            return False
        match.holes.keep()
        self._given |= inner
        self._given.add(recorded)
        call.answer, answer.recorded = answer, recorded
        if not match.is_exact:
            self.ledger.note("inexact")
        if answer.cut_after is None and report.has_new_code(request, recorded):
            self.ledger.note_once("edited", request.name)
        self._mark(call, "recorded", recorded)
        return True

    def _use(self, recorded: Recorded, *, with_inner: bool) -> bool:
        recorded.is_used = True
        if not self.ledger.claim(recorded.span.id):
            return False
        for inner in self.recording.below(recorded.span) if with_inner else ():
            inner.is_used = True
            self.ledger.claim(inner.span.id)
        return True

    def _go_live(self, call: Pending) -> None:
        call.is_live = True
        if _LABEL.search(json_codec.dumps(call.request.body)):
            place = report.place_of(call.request)
            self.ledger.note("warning", f"{place} ran for real with a masked text in its input")

    def _mark(self, call: Pending, served: str, recorded: Recorded | None) -> None:
        """Count it, and say in each log that records this rerun how it was served."""
        self.ledger.note(served)
        fields: Fields = {"served": served}
        if served != "live" and call.span.kind in ("model", "embedding"):
            fields["cached"] = True  # nothing was paid
        for span in self._spans_elsewhere(call):
            span.run.update(span.id, fields, {})
            root, run = span.root or span, recorded.run if recorded else self._only_run()
            if run and root.id not in self._marked_runs:
                self._marked_runs.add(root.id)
                root.run.update(root.id, {"recorded_run": run.trace}, {})

    def _only_run(self) -> Run | None:
        return self.recording.runs[0] if len(self.recording.runs) == 1 else None

    def _spans_elsewhere(self, call: Pending) -> list[OpenSpan]:
        spans = []
        for tracer, _, span in context.places(may_start_run=False):
            if type(call.span) is Step:
                span = context.framework.span_of(call.span.key, tracer.recorder)
            if tracer.recorder is not self.listener and span and span.kind == call.span.kind:
                spans.append(span)
        return spans

    def _ended(self, call: Pending, payloads: Fields) -> None:
        output = payloads.get("output")
        if call.span.kind == "tool":
            self.ledger.note_once("taken", call.span.name)
        if call.owner is not None and call.span.kind == "model" and hasattr(output, "tool_calls"):
            self._replied(call, output)
        elif call.owner is not None and call.answer is None and not call.is_live:
            self._use_if_refused(call)

    def _replied(self, call: Pending, reply: Any) -> None:
        for asked in reply.tool_calls:
            self.ledger.note_once("asked", asked["name"])
        recorded = call.answer and call.answer.recorded
        old = recorded and recorded.span.output
        if type(old) is dict and old.get("id") and reply.id not in (None, old["id"]):
            self._holes.rename(old["id"], reply.id)  # LangChain renews the ids that it made up

    def _use_if_refused(self, call: Pending) -> None:
        """A tool whose schema refuses its arguments ends before it can be answered."""
        with self._lock:
            found, difference = self._find(call)
            is_same = found and not difference and (found.call.span.rerun_notes or {}).get("unrun")
            if found and is_same and self._use(found.call, with_inner=False):
                self.ledger.note("recorded")

    def _failed(self, fault: Exception) -> None:
        self.stop(f"tracetui could not follow the program: {fault!r}")
