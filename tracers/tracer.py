"""`Tracer`: its options, and the ways to switch it on."""

import os
from functools import partial
from typing import Any, Self

from tracetui.tracers.langchain import configure_hooks
from tracetui.tracers.langchain.handler import Handler
from tracetui.tracers.masking import Mask, Masker
from tracetui.tracers.recorder.destination import absolute
from tracetui.tracers.recorder.open_spans import recorder_at
from tracetui.tracers.recorder.options import Options
from tracetui.tracers.recorder.resource import origin, writer


class Tracer(Handler):
    """Appends the runs of LangGraph and LangChain to the log at `path`.

    Pass it in `callbacks` for one call, enter it with `with` for every call in this thread or
    task, or `install()` it for the whole process.

    Args:
        mask: What to mask besides secrets: `"emails"`, `"phones"`, `"cards"`, a compiled pattern,
            a function from text to text, or a list of these. `False` masks nothing.
        content: `False` records the tree, timings and token counts, and no inputs, outputs,
            streamed text or error messages.
        project: Recorded with each run. By default, the name of the code's repository or folder.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] = "run.jsonl",
        *,
        mask: Mask = True,
        content: bool = True,
        project: str | None = None,
    ) -> None:
        self.path = absolute(path)
        self._given: dict[str, Any] = {"mask": mask, "content": content, "project": project}
        meta = origin() | ({"project": project} if project else {})
        writer()  # slow the first time, which should not be in a run
        super().__init__(recorder_at(self.path), Options(Masker(mask), content, meta))

    def install(self) -> Self:
        """Trace every call in the process, in place of any tracer that was installed before."""
        configure_hooks.installed.handler = self
        return self

    def uninstall(self) -> None:
        if configure_hooks.installed.handler is self:
            configure_hooks.installed.handler = None

    def __enter__(self) -> Self:
        configure_hooks.blocks.set((*configure_hooks.blocks.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        entered = list(configure_hooks.blocks.get())
        if self in entered:  # a fixture or a generator may leave in another context
            del entered[~entered[::-1].index(self)]
            configure_hooks.blocks.set(tuple(entered))

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # programs copy the configs and models that hold their callbacks

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), self.path, **self._given), ()  # and send them to other processes

    def __repr__(self) -> str:
        return f"Tracer({self.path!r})"
