"""The code behind a callable, and where it stands."""

import functools
import inspect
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


def source_of(code: CodeType) -> str:
    return f"{code.co_filename}:{code.co_firstlineno}"
