"""The code behind a callable, and where it stands."""

import functools
import inspect
import sys
from hashlib import blake2b
from types import CodeType, FunctionType
from typing import Any

from tracetui.tracers.signals import reraise_if_from_signal


def code_of(function: Any) -> CodeType | None:
    """The code behind decorators, partials and callable objects."""
    if type(function) is FunctionType and not function.__dict__:
        return function.__code__
    try:
        while isinstance(function := inspect.unwrap(function), functools.partial):
            function = function.func
        code = getattr(function, "__code__", None) or inspect.unwrap(function.__call__).__code__
    except Exception as error:
        reraise_if_from_signal(error)
        return None
    return code if isinstance(code, CodeType) else None


@functools.lru_cache(maxsize=1024)
def digest_of(code: CodeType) -> str:
    """As `3.12:a1f3`. Comments and a function's place in its file do not count."""
    parts = code.co_code, code.co_names, list(map(_constant, code.co_consts))
    digest = blake2b(ascii(parts).encode(), digest_size=2).hexdigest()
    return f"{sys.version_info.major}.{sys.version_info.minor}:{digest}"


def is_edited(old: str, new: str) -> bool:
    """From two digests. Those of two versions of Python cannot be compared."""
    return old != new and old.partition(":")[0] == new.partition(":")[0]


def _constant(value: object) -> object:
    if type(value) is frozenset:  # which has another order in each process
        return sorted(map(ascii, value))
    return digest_of(value) if type(value) is CodeType else value


def source_of(code: CodeType) -> str:
    return f"{code.co_filename}:{code.co_firstlineno}"
