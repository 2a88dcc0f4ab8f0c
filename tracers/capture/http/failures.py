"""How an exchange failed, in words that hold nothing of its URL, its headers or its body."""

import socket
from http import HTTPStatus
from typing import Any, NamedTuple

from tracetui.spans.genai.coerce import as_text, first
from tracetui.tracers.recorder.errors import status_of
from tracetui.tracers.recorder.options import Fields, Options
from tracetui.tracers.signals import is_from_signal
from tracetui.tracers.system import cause_of

_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_DEEPEST_CAUSE = 8


class Failure(NamedTuple):
    status: str
    summary: str = ""
    reason: str | None = None
    """The provider's own words, which are content."""
    is_transient: bool = False
    """Whether it is of the kind that clients try again."""

    def to_log(self, options: Options) -> Fields:
        if self.status != "error":
            return {"status": self.status}
        text = f"{self.summary}: {self.reason}" if self.reason and options.content else self.summary
        return {"status": "error", "error": options.masker.text(text)}


CLOSED_EARLY = Failure("cancelled")
CUT_SHORT = Failure("error", "IncompleteReply: the stream ended before the reply did")
UNREADABLE = Failure("error", "UnreadableReply: the reply is not a JSON object")


def refusal(status: int, document: Any = None) -> Failure:
    summary = f"HTTP {status} {_PHRASES.get(status, '')}".rstrip()
    return Failure("error", summary, _reason(document), status in (408, 409, 429) or status >= 500)


def reported(document: Any) -> Failure:
    """For an error within a reply whose status was a success."""
    return Failure("error", "ProviderError", _reason(document))


def raised(error: BaseException, cause: str | None = None) -> Failure:
    """The message and the traceback are left out: clients quote URLs and headers in them."""
    summary = ": ".join(filter(None, [type(error).__name__, _system_cause(error) or cause]))
    is_transient = isinstance(error, Exception) and not is_from_signal(error)
    return Failure(status_of(error), summary, is_transient=is_transient)


def _system_cause(error: BaseException | None) -> str | None:
    """Such as `Connection refused`, in the system's words."""
    for _ in range(_DEEPEST_CAUSE):
        if isinstance(error, socket.gaierror):
            return "the host's name was not found"
        if type(error).__module__ == "ssl":
            return getattr(error, "reason", None)
        if isinstance(error, OSError) and type(error.errno) is int:
            return cause_of(error)
        error = error and (error.__cause__ or error.__context__)
    return None


def _reason(document: Any) -> str | None:
    match document:
        case [dict(only)]:
            return _reason(only)
        case {"message": str(message)} if "error" not in document:
            code = first(document, "code", "type", "status")
            return f"{message} ({code})" if type(code) is str else message
        case {"error": inner} | {"detail": inner} if inner:
            return _reason(inner)
    return as_text(document)
