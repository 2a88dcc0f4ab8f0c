"""A recorded exception, as its own class and with its own attributes."""

import sys
from typing import Any

from tracetui.tracers.recorder import errors
from tracetui.tracers.recorder.options import Fields
from tracetui.tracers.rerun.answers.answer import Source
from tracetui.tracers.rerun.answers.classes import find_class
from tracetui.tracers.rerun.answers.replies import rebuild_value
from tracetui.tracers.rerun.answers.values import fill
from tracetui.tracers.rerun.holes import HOLE
from tracetui.tracers.serialize.introspect import bases_of, class_attribute, package_of
from tracetui.tracers.serialize.type_notes import Lost, lost

_NOWHERE = "http://rerun.invalid/"


def rebuild_error(source: Source) -> BaseException:
    notes = source.notes
    kind = _class_of(notes["classes"])
    held = rebuild_value(notes["error"], notes.get("types"), source)
    try:
        error = _validation_error(kind, held) if "problems" in held else _error(kind, held)
    except (AttributeError, LookupError, TypeError, ValueError):
        raise lost(kind) from None
    if "response" in notes:
        fill(error, _exchange(notes["response"], held.get("body")))
    said = source.span.error  # a pause has none
    if said and not HOLE.search(said) and errors.summary(error, content=True) != said:
        raise lost(kind)  # its message is made of something that was not recorded
    return error


def _class_of(names: list[str]) -> Any:
    """A class that is not loaded cannot be caught by name, so a namesake serves."""
    classes = list(map(find_class, names))
    known = [kind for kind in classes if kind and issubclass(kind, BaseException)]
    if not known or class_attribute(known[0], "__del__") is not None:
        raise Lost("an exception of no known class")
    if known[0] is classes[0]:
        return known[0]
    bases = [kind for kind in known if not any(kind in bases_of(k)[1:] for k in known)]
    return type(names[0].rpartition("/")[2].rpartition(".")[2], tuple(bases), {})


def _error(kind: Any, held: Fields) -> BaseException:
    builtins: list[Any] = [base for base in bases_of(kind) if package_of(base) == "builtins"]
    error: BaseException = builtins[0].__new__(kind)
    BaseException.args.__set__(error, tuple(held.pop("args")))  # type: ignore[attr-defined]
    # An empty slot of an `OSError` reads as None, and prints otherwise.
    unset = {name for base in builtins for name in vars(base) if held.get(name) is None}
    fill(error, {name: value for name, value in held.items() if name not in unset})
    return error


def _validation_error(kind: Any, held: Fields) -> BaseException:
    """pydantic's has a factory, which words a problem of its own kinds anew."""
    core = sys.modules["pydantic_core"]
    if kind is not core.ValidationError:
        return _error(kind, held)

    def problem(given: Fields) -> Fields:
        try:
            core.ValidationError.from_exception_data("", [given])
        except (KeyError, TypeError):
            if given["type"] == "value_error":
                return given | {"ctx": {"error": given["msg"].removeprefix("Value error, ")}}
            return given | {"type": core.PydanticCustomError(given["type"], given["msg"])}
        return given

    error: BaseException = kind.from_exception_data(
        held["title"], [*map(problem, held["problems"])]
    )
    return error


def _exchange(noted: Fields, body: Any) -> Fields:
    """The `response` and `request` of an HTTP client's exception. Only the status is known."""
    if noted["library"] not in ("httpx", "httpx2", "requests"):
        return {}
    library = sys.modules.get(noted["library"])
    if library is None:
        return {}
    if noted["library"] == "requests":
        response = library.Response()
        response.status_code = noted["status"]
        return {"response": response}
    request = library.Request("POST", _NOWHERE)
    response = library.Response(noted["status"], request=request, json=body)
    return {"response": response, "request": request, "_request": request}
