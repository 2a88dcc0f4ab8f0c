"""A context variable that a `with` block sets, and that holds throughout a generator's body.

A web server takes each item of a generator in a fresh copy of the context, where what the generator
set before is gone.
"""

import inspect
import sys
from contextvars import ContextVar
from types import FrameType
from typing import Generic, TypeVar

T = TypeVar("T")

_GENERATOR = inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR


class BlockVar(Generic[T]):
    def __init__(self, name: str, default: T) -> None:
        self._variable = ContextVar(name, default=default)
        self._pinned: dict[FrameType, list[T]] = {}
        self.set = self._variable.set

    def get(self) -> T:
        value = self._variable.get()
        if value or not self._pinned:
            return value
        frame: FrameType | None = sys._getframe(1)
        while frame is not None and frame not in self._pinned:
            frame = frame.f_back
        return self._pinned[frame][-1] if frame else value

    def pin(self, frame: FrameType) -> None:
        """If `frame` is a generator's, the present value holds whenever it runs."""
        if frame.f_code.co_flags & _GENERATOR:
            self._pinned.setdefault(frame, []).append(self.get())

    def unpin(self, frame: FrameType) -> None:
        if values := self._pinned.get(frame):
            values.pop()
            if not values:
                del self._pinned[frame]
