"""Switches tracing on in a Python that `tracetui run` started, by putting this folder on its path.

It runs before every program, in any version of Python, so it imports next to nothing and waits for
LangChain to be imported.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec
from typing import Any

_HERE = os.path.dirname(__file__)
_TOLD = "TRACETUI_TOLD_MISSING"


class _AfterImport:
    """Registers the tracer as soon as LangChain has a place for it."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "langchain_core.tracers.context":
            return None
        spec: Any = PathFinder.find_spec(name, path, target)
        if spec:
            execute = spec.loader.exec_module

            def execute_and_register(module: Any) -> None:
                execute(module)
                from tracetui.tracers.autoinstrument import launched

                module.register_configure_hook(launched, inheritable=True)

            spec.loader.exec_module = execute_and_register
        return spec


def _start_tracing() -> None:
    if find_spec("tracetui") and find_spec("tracetui.tracers"):
        sys.meta_path.insert(0, _AfterImport())
        return
    # A launcher such as Poetry has a Python of its own, which has nothing to trace.
    is_the_command = os.environ.get("TRACETUI_PYTHON_PID") == str(os.getpid())
    if (is_the_command or find_spec("langchain_core")) and _TOLD not in os.environ:
        os.environ[_TOLD] = "1"
        sys.stderr.write(
            f"tracetui: not tracing, because tracetui is not installed for {sys.executable}. "
            f"Add it with `uv add tracetui` or `{sys.executable} -m pip install tracetui`.\n"
        )


def _run_the_users_own() -> None:
    """Import the `sitecustomize` that this one hides."""
    sys.path[:] = [folder for folder in sys.path if folder != _HERE]
    if PathFinder.find_spec("sitecustomize"):
        del sys.modules["sitecustomize"]
        __import__("sitecustomize")


_start_tracing()
_run_the_users_own()
