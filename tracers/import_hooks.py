"""Acting on a library once the program has imported it. The tracer imports none by itself."""

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any
from weakref import WeakSet

Hook = Callable[[Any], object]

_hooks: dict[str, list[Hook]] = {}
_waiting: set[str] = set()
_hooked: WeakSet[ModuleType] = WeakSet()


def when_imported(name: str, hook: Hook) -> None:
    """Call `hook` with the module `name`: now if it is loaded, or else as soon as it has run.

    It is called again if the module is dropped and imported anew, as by a test that patches
    `sys.modules`.
    """
    _hooks.setdefault(name, []).append(hook)
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    # A module that is waited for may be in `sys.modules` already, half way through its imports.
    if name not in _waiting and sys.modules.get(name) is not None:
        hook(import_module(name))  # which waits, if another thread is still importing it
    else:
        _waiting.add(name)


class _Finder:
    """Lets the other finders find a module that has hooks, and then watches it load."""

    def __init__(self) -> None:
        self._finding: set[str] = set()  # another library's hook may ask every finder in turn

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _hooks or name in self._finding:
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
        if module.__name__ in _hooks and module not in _hooked:  # a loader may be watched twice
            _hooked.add(module)
            _waiting.discard(module.__name__)
            for hook in _hooks[module.__name__].copy():
                hook(module)

    loader.exec_module = execute_and_call_hooks


_finder = _Finder()
