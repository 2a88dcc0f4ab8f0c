"""`Tracer`: its options, and the ways to switch it on."""

import os
import sys
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from tracetui.tracers.autoinstrument import LaunchedTracer
from tracetui.tracers.capture import sources
from tracetui.tracers.langchain import hooks
from tracetui.tracers.langchain.handler import Handler
from tracetui.tracers.masking import Masker
from tracetui.tracers.masking_settings import Mask
from tracetui.tracers.recorder import context
from tracetui.tracers.recorder.launch import this_launch
from tracetui.tracers.recorder.options import Options
from tracetui.tracers.recorder.resource import origin, writer
from tracetui.tracers.recorder.span_recorder import recorder_at
from tracetui.tracers.sizes import bytes_in
from tracetui.tracers.system import absolute

if TYPE_CHECKING:
    from langchain_core.callbacks import BaseCallbackHandler

    class _Base(Handler, BaseCallbackHandler): ...  # type: ignore[override]
else:
    _Base = Handler


def read_process_facts() -> None:
    """The first time, these read files: too slow within a run, and an event loop may forbid it."""
    origin()
    writer()
    this_launch()


class Tracer(_Base):
    """Appends the runs of a program to the log at `path`.

    Pass it in `callbacks` for one call, enter it with `with` for every call in this thread or
    task, or `install()` it for the whole process.

    Args:
        mask: What to mask besides secrets: `"emails"`, `"phones"`, `"cards"`, a compiled pattern,
            a function from text to text, or a list of these. `False` masks nothing.
        content: `False` records the tree, timings and token counts, and no inputs, outputs,
            streamed text or error messages.
        capture: `False` leaves out what no framework or `@traced` reports: providers' SDKs,
            HTTP requests, log records, plain threads, and other libraries' spans.
        project: Recorded with each run. By default, the name of the code's repository or folder.
        max_size: Bytes, or a size such as `"100MB"`. A log that reaches it is renamed to `PATH.1`,
            in place of the one before, and a new one begins.
        keep_vectors: Record embeddings' vectors, so that a rerun can answer them. They are large,
            and text can be recovered from them, past every mask.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] = "run.jsonl",
        *,
        mask: Mask = True,
        content: bool = True,
        capture: bool = True,
        project: str | None = None,
        max_size: int | str | None = None,
        keep_vectors: bool = False,
    ) -> None:
        self.path = absolute(path)
        self._given: dict[str, Any] = {
            "mask": mask,
            "content": content,
            "capture": capture,
            "project": project,
            "max_size": max_size,
            "keep_vectors": keep_vectors,
        }
        read_process_facts()
        meta = origin() | ({"project": project} if project else {})
        options = Options(Masker(mask), content, capture, meta, keep_vectors)
        super().__init__(recorder_at(self.path), options)
        if capture:
            sources.connect()
        self.recorder.add_tracer(self.options, None if max_size is None else bytes_in(max_size))

    def install(self) -> Self:
        """Trace every call in the process, in place of any tracer that was installed before."""
        context.installed = self
        return self

    def uninstall(self) -> None:
        if context.installed is self:
            context.installed = None

    def __enter__(self) -> Self:
        context.blocks.set((*context.blocks.get(), self))
        context.blocks.pin(sys._getframe(1))
        return self

    def __exit__(self, *exception: object) -> None:
        context.blocks.unpin(sys._getframe(1))
        entered = list(context.blocks.get())
        if self in entered:  # a fixture or a generator may leave in another context
            del entered[~entered[::-1].index(self)]
            context.blocks.set(tuple(entered))

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # programs copy the configs and models that hold their callbacks

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), self.path, **self._given), ()  # and send them to other processes

    def __repr__(self) -> str:
        return f"Tracer({self.path!r})"


_launched = LaunchedTracer(Tracer)
context.launched = _launched.get
hooks.connect()
if _launched.captures:
    sources.connect()
