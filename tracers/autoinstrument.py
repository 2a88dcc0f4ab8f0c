"""How `tracetui run` hands a tracer's options to the processes that it starts."""

import json
import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Generic, Self, TypeVar

from tracetui.tracers.masking_settings import MaskSettings
from tracetui.tracers.signals import reraise_if_from_signal

T = TypeVar("T")

_VARIABLE = "TRACETUI_TRACER"
LAUNCH_VARIABLE = "TRACETUI_LAUNCH"
"""Holds the `id` and the `command` of the `tracetui run` that a process is under."""
RERUN_VARIABLE = "TRACETUI_RERUN"
"""Holds the folder of the rerun that a process takes part in."""


def with_hook(python_path: str | None) -> str:
    """A value for `PYTHONPATH` that switches tracing on."""
    hook = os.path.join(os.path.dirname(__file__), "hook")
    return os.pathsep.join(filter(None, [hook, python_path]))


@dataclass(frozen=True)
class Launch:
    """The options of `Tracer`, as text."""

    path: str | None
    """None records nothing."""
    masking: MaskSettings
    content: bool = True
    capture: bool = True
    project: str | None = None
    max_size: int | None = None
    keep_vectors: bool = False

    @classmethod
    def inherited(cls) -> Self | None:
        """The one in this process's environment."""
        if not (given := os.environ.get(_VARIABLE)):
            return None
        options = json.loads(given)
        return cls(**options | {"masking": MaskSettings(**options["masking"])})

    def variables(self, command: Sequence[str] = ()) -> dict[str, str]:
        """What to add to the environment, so that any Python that `command` starts is traced."""
        launch = json.dumps({"id": launch_id(time.time()), "command": command})
        variables = {"PYTHONPATH": with_hook(os.environ.get("PYTHONPATH"))}
        variables |= {LAUNCH_VARIABLE: launch} if command else {}
        return variables | {_VARIABLE: json.dumps(asdict(self))} if self.path else variables


def launch_id(started: float) -> str:
    """It begins with the second at which the program started, in eight hex digits."""
    return f"{int(started):08x}{os.urandom(3).hex()}"


def rerun_variables(folder: str) -> dict[str, str]:
    """What to add to the environment, so that any Python takes part in a rerun."""
    return {RERUN_VARIABLE: folder, "PYTHONPATH": with_hook(os.environ.get("PYTHONPATH"))}


class LaunchedTracer(Generic[T]):
    """The tracer that `tracetui run` asked for. It is made when the program first needs one."""

    def __init__(self, make: Callable[..., T]) -> None:
        self._make = make
        self._options = Launch.inherited()
        self.captures = bool(self._options and self._options.capture)
        self._tracer: T | None = None
        self._lock = threading.RLock()
        self._is_starting = False

    def get(self, make: bool) -> T | None:
        if self._options and make:
            with self._lock:
                if self._options and not self._is_starting:  # a mask's module may call a runnable
                    self._start(self._options)
        return self._tracer

    def _start(self, launch: Launch) -> None:
        self._is_starting = True
        try:
            options = asdict(launch)
            del options["masking"]
            self._tracer = self._make(mask=launch.masking.mask(), **options)
        except Exception as error:  # tracing without the mask that was asked for would leak
            reraise_if_from_signal(error)
            logging.getLogger("tracetui").warning("tracetui is not tracing: %r", error)
        finally:
            self._is_starting = False
        self._options = None
