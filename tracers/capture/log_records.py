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
_busy = threading.local()


def hook(module: Any) -> None:
    patch(module.Logger, "callHandlers", _call_handlers)


def _call_handlers(call_handlers: Any) -> Any:
    def wrapper(logger: logging.Logger, record: logging.LogRecord) -> Any:
        try:
            return call_handlers(logger, record)
        finally:  # afterwards, because a handler's filter may redact the record
            _take(logger, record)

    # Handlers such as loguru's find the caller by skipping the frames of `logging`'s own file.
    wrapper.__code__ = wrapper.__code__.replace(co_filename=logging.__file__)
    return wrapper


def _take(logger: logging.Logger, record: logging.LogRecord) -> None:
    if getattr(_busy, "is_busy", False):  # a mask function may log
        return
    try:
        _busy.is_busy = True
        places = context.places(captured=True, may_start_run=False)
        if places and _is_the_programs(record) and not _was_filtered_out(logger, record):
            for _, _, span in places:
                assert span is not None
                span.run.log_record(span.id, _fields(record, span))
    except Exception as fault:
        report("logging", fault)
    finally:
        _busy.is_busy = False


def _was_filtered_out(logger: logging.Logger | None, record: logging.LogRecord) -> bool:
    """Whether a handler with a filter was given it, and no handler made its text."""
    while logger and "message" not in vars(record):
        if any(each.filters and record.levelno >= each.level for each in logger.handlers):
            return True
        logger = logger.parent if logger.propagate else None
    return False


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
