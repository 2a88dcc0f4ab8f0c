"""How `tracetui run` hands a tracer's options to the processes that it starts."""

import json
import logging
import os
import pkgutil
import re
import threading
from dataclasses import asdict, dataclass
from typing import Any

_VARIABLE = "TRACETUI_TRACER"


def with_hook(python_path: str | None) -> str:
    """A value for `PYTHONPATH` that switches tracing on."""
    hook = os.path.join(os.path.dirname(__file__), "hook")
    return os.pathsep.join(filter(None, [hook, python_path]))


@dataclass(frozen=True)
class Launch:
    """The options of `Tracer`, as text."""

    path: str
    mask: bool
    details: list[str]
    patterns: list[str]
    functions: list[str]
    """Each as `module:name`."""
    content: bool
    project: str | None

    def environment(self) -> dict[str, str]:
        """This process's environment, changed so that any Python in it is traced."""
        path = with_hook(os.environ.get("PYTHONPATH"))
        return {**os.environ, _VARIABLE: json.dumps(asdict(self)), "PYTHONPATH": path}

    def tracer(self) -> Any:
        from tracetui.tracers.tracer import Tracer

        functions = map(pkgutil.resolve_name, self.functions)
        rules: list[Any] = [*self.details, *map(re.compile, self.patterns), *functions]
        mask = rules if self.mask else False
        return Tracer(self.path, mask=mask, content=self.content, project=self.project)


class _Launched:
    """Gives LangChain the tracer that `tracetui run` asked for.

    It is made on the first call of a runnable, when the program's imports are done.
    """

    def __init__(self) -> None:
        self._options = os.environ.get(_VARIABLE)
        self._tracer: Any = None
        self._lock = threading.RLock()
        self._is_starting = False

    def get(self) -> Any:
        if self._options:
            with self._lock:
                if self._options and not self._is_starting:  # a mask's module may call a runnable
                    self._is_starting = True
                    self._start(self._options)
                    self._options = None
        return self._tracer

    def _start(self, options: str) -> None:
        try:
            self._tracer = Launch(**json.loads(options)).tracer()
        except Exception as error:  # tracing without the mask that was asked for would leak
            logging.getLogger("tracetui").warning("tracetui is not tracing: %r", error)


launched = _Launched()
