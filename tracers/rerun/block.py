"""`Rerun`: a rerun for the length of a `with` block."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from types import TracebackType
from typing import Any, Self

from tracetui.spans.analysis.stack_frames import library_of
from tracetui.spans.model.errors import InputError
from tracetui.tracers.autoinstrument import rerun_variables
from tracetui.tracers.rerun import process, recording, report
from tracetui.tracers.rerun.calls import Stop
from tracetui.tracers.rerun.ledger import Ledger
from tracetui.tracers.rerun.plan import Plan


class Diverged(AssertionError):
    """The program has made a call that the log cannot answer, or has left out a recorded one."""


class Rerun:
    """Answers the model, tool and retriever calls of the process from the log at `path`.

    It holds for all threads and child processes until its block ends, so there is one at a time.
    Leaving the block raises `Diverged` if the rerun stopped, even if the program caught that.
    A log or an option that cannot be used raises `InputError`.

    A step is `model`, `tool`, `retriever`, `embeddings` or `all`; the name of a tool, retriever,
    model or node; or a span's id.

    Args:
        live: The steps that always run for real.
        allow: The steps that run for real if the log cannot answer them, and `network`.
        answer: What some steps are to return. For a model, the text of its reply.
        ignore: Patterns of text to leave out of the comparison, and names of unlisted parameters.
        run: A run's id, `last` or `all`. By default, all those of the last launch.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        live: str | Iterable[str] = (),
        allow: str | Iterable[str] = (),
        answer: Mapping[str, Any] | None = None,
        ignore: str | Iterable[str] = (),
        run: str | None = None,
    ) -> None:
        answers = dict(answer or {})
        self._plan = Plan(os.fspath(path), _listed(live), _listed(allow), answers, _listed(ignore))
        self._run = run
        self._stack = ExitStack()
        self._prepared: tuple[Plan, recording.Recording] | None = self._prepare()

    def _prepare(self) -> tuple[Plan, recording.Recording]:
        return recording.prepare(self._plan, self._run)

    def __enter__(self) -> Self:
        self.plan, self.recording = self._prepared or self._prepare()
        self._prepared = None  # its calls get used
        with ExitStack() as stack:
            self.ledger = Ledger.create(self.plan)
            stack.callback(self.ledger.remove)
            stack.enter_context(process.answering(self.plan, self.ledger, self.recording))
            stack.enter_context(environment(rerun_variables(self.ledger.folder)))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: Any) -> None:
        __tracebackhide__ = True
        with self._stack:
            verdict = report.verdict(self.plan, self.recording, self.ledger)
        for warning in verdict.warnings:
            warnings.warn(f"tracetui: {warning}", stacklevel=2)
        if verdict.has_stopped or (verdict.has_unused and error is None):
            diverged = Diverged(verdict.summary)
            if isinstance(error, Stop):  # which shows where the program stood
                raise diverged.with_traceback(own_frames(traceback)) from None
            raise diverged


def own_frames(traceback: TracebackType | None) -> TracebackType | None:
    """Without the dozens of frames of LangGraph, LangChain and tracetui, which say nothing."""
    kept = []
    while traceback:
        frame = traceback.tb_frame
        is_ours = frame.f_globals.get("__name__", "").startswith("tracetui.tracers.")
        if not (is_ours or library_of(frame.f_code.co_filename)):
            kept.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(kept):
        traceback = TracebackType(traceback, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return traceback


def _listed(steps: str | Iterable[str]) -> list[str]:
    listed = [steps] if isinstance(steps, str) else list(steps)
    if not all(isinstance(step, str) for step in listed):
        raise InputError(f"steps and patterns must be strings, not {listed!r}")
    return listed


@contextmanager
def environment(variables: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)
