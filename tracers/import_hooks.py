"""Acting on a library once the program has imported it. The tracer imports none by itself."""

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Hook = Callable[[Any], object]

_waiting: dict[str, list[Hook]] = {}


def when_imported(name: str, hook: Hook) -> None:
    """Call `hook` with the module `name`: now if it is loaded, or else as soon as it has run."""
    # A module that is waited for may be in `sys.modules` already, half way through its imports.
    if name not in _waiting and sys.modules.get(name) is not None:
        hook(import_module(name))  # which waits, if another thread is still importing it
        return
    _waiting.setdefault(name, []).append(hook)
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)


class _Finder:
    """Lets the other finders find a module that is waited for, and then watches it load."""

    def __init__(self) -> None:
        self._finding: set[str] = set()  # another library's hook may ask every finder in turn

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _waiting or name in self._finding:
            return None
        self._finding.add(name)
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            specs = (finder.find_spec(name, path, target) for finder in finders)
            spec = next(filter(None, specs), None)
        finally:
            self._finding.discard(name)
        if spec and spec.loader:
            _watch(spec.loader)
        return spec


def _watch(loader: Any) -> None:
    execute = loader.exec_module

    def execute_and_call_hooks(module: ModuleType) -> None:
        execute(module)
        for hook in _waiting.pop(module.__name__, ()):
            hook(module)

    loader.exec_module = execute_and_call_hooks


_finder = _Finder()
