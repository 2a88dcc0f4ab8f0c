"""A span that has started and not yet ended."""

from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType
from typing import Any

from tracetui.spans.model.span import PROGRESS_KINDS
from tracetui.tracers.recorder import errors
from tracetui.tracers.recorder.options import Fields
from tracetui.tracers.recorder.run_writer import RunWriter
from tracetui.tracers.recorder.token_stream import TokenStream
from tracetui.tracers.signals import is_from_signal

NO_LABELS: Fields = {}
_ERRORS_KEPT = 1000
_NAMES_KEPT = 8


@dataclass(slots=True, eq=False, repr=False)
class OpenSpan:
    """`SpanRecorder.start` fills it in. A framework's adapter may add what it must remember."""

    name: str
    kind: str
    parent: "OpenSpan | None"
    run: RunWriter = None  # type: ignore[assignment]
    id: str = ""
    root: "OpenSpan | None" = None
    """None on the root itself."""
    labels: Fields = None  # type: ignore[assignment]
    """The user's metadata and tags, with those of its ancestors."""
    is_open: bool = True
    stream: TokenStream | None = None
    child_errors: tuple[int, ...] = ()
    children: int = 0
    """How many spans have started under it."""
    repeats: int = 0
    """How many of the last of those only did again what an earlier one did, as polls do."""
    child_names: tuple[str, ...] = ()
    thread: int = 0
    task: Any = None
    """A weak reference to the asyncio task in which it began, if any."""
    code: CodeType | None = None
    is_claimable: bool = False
    """Whether it is a framework's span for a function, which `@traced` must not record again."""
    reports_reply: bool = False
    """Whether it is a model whose framework tells all of the provider's reply."""
    is_answerable: bool = False
    """Whether it is a call that a rerun can answer, so that its end needs notes."""
    effects: Callable[[], Fields] | None = None
    """Gives the notes of what it has done to its graph's task, besides returning."""
    wraps_tools: bool = False
    """Whether it is an agent whose function tools all pass a wrapper that can answer them."""

    open_below: "dict[str, OpenSpan] | None" = None
    """On a root: the other spans of its run that are open."""
    lacks_question: bool = False
    """On a root that has no input: what the run was asked is still to be found."""
    is_paused: bool = False
    """On a root: whether a step in it has paused, and no graph has run to its end since."""
    first_reply: tuple[str, Fields] | None = None
    """On a root: the id of its first chat model's span, and what that span's notes stand for."""
    first_document: tuple[str, Fields] | None = None
    """On a root: the same for its first call by a provider's own SDK."""
    reply_ids: set[str] | None = None
    """On a root: the ids of the replies that have notes."""

    @property
    def is_live(self) -> bool:
        """Whether spans may still start under it: work that it left behind joins its open run."""
        return self.is_open or (self.root is not None and self.root.is_open)

    def count_child(self, name: str, is_progress: bool) -> None:
        self.children += 1
        if is_progress:
            span = self
            span.repeats = 0
            while span.kind not in PROGRESS_KINDS and span.parent:
                span = span.parent
                span.repeats = 0
        elif name in self.child_names:
            self.repeats += 1
        else:
            self.repeats, self.child_names = 0, (name, *self.child_names[: _NAMES_KEPT - 1])

    def open_stream(self) -> TokenStream:
        self.stream = self.stream or TokenStream(self.run, self.id)
        return self.stream

    def end(self, fields: Fields, payloads: Fields) -> None:
        self.is_open = False
        try:
            if self.stream:
                self.stream.close()
                self.stream = None
            if "meta" in fields:
                fields["meta"] = self.run.plain(fields["meta"])
            self.run.end(self.id, fields, payloads, self.kind == "router")  # its node ends next
        except BaseException as error:
            if is_from_signal(error) or not isinstance(error, Exception):  # so the step has failed
                fields = self.failure(error)
            self.run.end(self.id, fields, {})
            raise
        finally:
            self.release()
            if self.root is None or not self.root.is_open:
                self._release_run()

    def failure(self, error: BaseException) -> Fields:
        """The fields of its end, if `error` left it. Only the first span gets the traceback."""
        options, fields = self.run.options, {"status": errors.status_of(error)}
        summary = errors.summary(error, options.content)
        mark = hash((id(error), summary))  # holding the exception would keep its frames alive
        if self.parent:
            self.parent.child_errors = (*self.parent.child_errors[-_ERRORS_KEPT:], mark)
        if fields["status"] == "error":
            fields["error"] = options.masker.text(summary)
        if mark not in self.child_errors and not isinstance(error, GeneratorExit):
            fields["traceback"] = options.masker.text(errors.stack(error, options.content))
        return fields

    def reported_failure(self, said: str) -> Fields:
        """The fields of its end, if it is a tool that returned an error instead of raising it."""
        options = self.run.options
        said = options.masker.text(said) if options.content else ""
        return {"status": "error", "error": said or "ToolError"}

    def release(self) -> None:
        """Let go of the program's objects, as it or its run has ended."""
        self.labels, self.task, self.effects = NO_LABELS, None, None
        if self.root and self.root.open_below:
            self.root.open_below.pop(self.id, None)

    def _release_run(self) -> None:
        open_roots.discard(self)
        for span in list((self.open_below or {}).values()):
            span.release()
        self.run.release()


open_roots: set[OpenSpan] = set()
