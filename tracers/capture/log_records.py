"""`logging` records, as events of the span that wrote them.

A handler on the root logger would switch off `basicConfig` and the handler of last resort.
"""

import logging
import re
import threading
from typing import Any

from tracetui.tracers.capture.patching import patch, report
from tracetui.tracers.recorder import context, errors
from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.options import Fields

# Below a warning, these log whole URLs, headers and bodies.
_CLIENTS = frozenset(
    """httpx httpx2 httpcore httpcore2 hpack h2 urllib3 requests aiohttp websockets botocore boto3
    openai anthropic litellm google_genai google ollama groq mistralai azure mcp langsmith
    """.split()  # noqa: SIM905
)
_QUERY = re.compile(r"""\?[^\s'")]+""")
_LEVELS = ("debug", "info", "warning", "error", "critical")


class _ThisThread(threading.local):
    is_busy = False
    verdicts: list[object] | None = None
    """What each handler's filters have said of the record that is being handled."""


_thread = _ThisThread()


def hook(module: Any) -> None:
    patch(module.Logger, "callHandlers", _call_handlers)
    patch(module.Handler, "filter", _filter)


def _call_handlers(call_handlers: Any) -> Any:
    def wrapper(logger: logging.Logger, record: logging.LogRecord) -> Any:
        outer, _thread.verdicts = _thread.verdicts, []  # a handler may log
        try:
            return call_handlers(logger, record)
        finally:  # afterwards, because a handler's filter may redact the record
            verdicts, _thread.verdicts = _thread.verdicts, outer
            _take(record, verdicts)

    return _as_loggings_own(wrapper)


def _filter(apply_filters: Any) -> Any:
    def wrapper(handler: logging.Handler, record: logging.LogRecord) -> Any:
        verdict = apply_filters(handler, record)
        if _thread.verdicts is not None:
            _thread.verdicts.append(verdict)
        return verdict

    return _as_loggings_own(wrapper)


def _as_loggings_own(wrapper: Any) -> Any:
    """Handlers such as loguru's find the caller by skipping the frames of `logging`'s own file."""
    wrapper.__code__ = wrapper.__code__.replace(co_filename=logging.__file__)
    return wrapper


def _take(record: logging.LogRecord, verdicts: list[object]) -> None:
    if _thread.is_busy:  # a mask function may log
        return
    try:
        _thread.is_busy = True
        if _is_the_programs(record) and (kept := _as_kept(record, verdicts)):
            for _, _, span in context.places(captured=True, may_start_run=False):
                assert span is not None
                span.run.log_record(span.id, _fields(kept, span))
    except Exception as fault:
        report("logging", fault)
    finally:
        _thread.is_busy = False


def _as_kept(record: logging.LogRecord, verdicts: list[object]) -> logging.LogRecord | None:
    """None if every handler dropped it. Since Python 3.12, a filter may return a redacted copy."""
    for verdict in verdicts:
        if isinstance(verdict, logging.LogRecord) and verdict is not record:
            return verdict
    return record if any(verdicts) or not verdicts else None


def _library(record: logging.LogRecord) -> str:
    return str(record.name).replace(" ", ".").partition(".")[0].lower()


def _is_the_programs(record: logging.LogRecord) -> bool:
    library = _library(record)
    return library != "tracetui" and (library not in _CLIENTS or record.levelno >= logging.WARNING)


def _fields(record: logging.LogRecord, span: OpenSpan) -> Fields:
    options = span.run.options
    fields = {"level": _level(record.levelno), "logger": str(record.name)}
    if options.content:
        fields["text"] = _message(record, span)
    error = record.exc_info[1] if type(record.exc_info) is tuple else None
    if error is not None:
        fields["traceback"] = errors.stack(error, options.content)
    if _library(record) in _CLIENTS:
        fields = {name: _QUERY.sub("", text) for name, text in fields.items()}
    return {name: options.masker.text(text) for name, text in fields.items()}


def _level(number: int) -> str:
    """A level of the program's own, such as `AUDIT`, counts as the standard one below it."""
    return _LEVELS[min(max(number // 10 - 1, 0), len(_LEVELS) - 1)]


def _message(record: logging.LogRecord, span: OpenSpan) -> str:
    """The text that a handler has made, or else one made without running the arguments' code."""
    if type(message := vars(record).get("message")) is str:
        return message
    message, args = span.run.plain([record.msg, record.args or ()])
    try:
        return (
            str(message) % (tuple(args) if type(args) is list else args) if args else str(message)
        )
    except (TypeError, ValueError, KeyError):  # the arguments do not fit the format
        return f"{message} {args}"
