"""Switches on tracing, or a rerun, in a Python that was started with this folder on its path.

It runs before every program, in any version of Python, so it imports next to nothing and waits for
a library that can start a run to be imported.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec

_HERE = os.path.dirname(__file__)
# The two frameworks import httpx half way through their own import, so they are watched too.
_TRACED = ("langchain_core", "langsmith", "httpx", "httpx2", "requests", "agents", "pydantic_ai")
_CALLING_MODELS = ("langchain_core", "langsmith", "openai", "anthropic", "ollama", "pydantic_ai")
_TOLD = "TRACETUI_TOLD_MISSING"
_IS_THE_COMMAND = os.environ.pop("TRACETUI_IS_COMMAND", None)


def _start_tracing() -> None:
    if find_spec("tracetui") and find_spec("tracetui.tracers"):
        from tracetui.tracers.import_hooks import when_imported

        for library in _TRACED:
            when_imported(library, lambda _: __import__("tracetui.tracers.tracer"))
        return
    # A launcher such as Poetry has a Python of its own, which has nothing to trace.
    if (_IS_THE_COMMAND or find_spec("langchain_core")) and _TOLD not in os.environ:
        os.environ[_TOLD] = "1"
        sys.stderr.write(
            f"tracetui: not tracing, because tracetui is not installed for {sys.executable}. "
            f"Add it with `uv add tracetui` or `{sys.executable} -m pip install tracetui`.\n"
        )


def _join_the_rerun(folder: str) -> None:
    """Python ignores an error here, and would run the program for real. So any fault ends it."""
    if find_spec("tracetui") and find_spec("tracetui.tracers"):
        try:
            __import__("tracetui.tracers.rerun.process", fromlist=["join"]).join()
            return
        except BaseException as error:
            reason = f"the rerun could not begin: {error!r}"
    else:
        if not _IS_THE_COMMAND and not any(map(find_spec, _CALLING_MODELS)):
            return
        reason = f"tracetui is not installed for {sys.executable}, so its calls would run for real"
    try:
        sys.stderr.write(f"tracetui: {reason}\n")
        sys.stderr.flush()
        open(os.path.join(folder, "refused"), "w").close()
    finally:
        os._exit(2)


def _run_the_users_own() -> None:
    """Import the `sitecustomize` that this one hides."""
    sys.path[:] = [folder for folder in sys.path if folder != _HERE]
    if PathFinder.find_spec("sitecustomize"):
        del sys.modules["sitecustomize"]
        __import__("sitecustomize")


if "TRACETUI_RERUN" in os.environ:
    _join_the_rerun(os.environ["TRACETUI_RERUN"])
else:
    _start_tracing()
_run_the_users_own()
