"""Other tools' traces, recognised by their content and turned into records.

A format is a module with `read(document)`, which gives the document's spans as drafts, or None if
the document is not its own.
"""

from functools import cache
from importlib import import_module
from typing import Any

from tracetui.spans.importers.normalize.records import as_records
from tracetui.spans.importers.pages import page_of
from tracetui.spans.model.span import Record

# By module, in the order in which they are tried.
_FORMATS = {
    "otlp": "OTLP JSON",
    "mlflow": "MLflow",
    "otel_console": "OpenTelemetry console",
    "jaeger": "Jaeger",
    "langsmith": "LangSmith",
    "langfuse": "Langfuse",
    "phoenix": "Phoenix",
    "otel_sdk": "OpenTelemetry SDK spans",
}
NAMES = tuple(_FORMATS.values())


def convert(document: dict[str, Any]) -> list[Record] | None:
    """The records of one JSON object, or None if it is in no format known here.

    Raises `ValueError`, with the cause, if it is in one but cannot be read.
    """
    if document.keys() >= {"name", "start"} or document.keys() >= {"event", "trace"}:  # our own
        return None
    for name, read in _readers():
        try:
            if (drafts := read(document)) is not None:
                return as_records(drafts)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        except RecursionError:
            raise ValueError(f"{name}: nested too deeply") from None
    page = page_of(document)
    return [] if page is not None and page.is_empty else None


@cache
def _readers() -> list[tuple[str, Any]]:
    """Imported on first use: the tracer's own logs need none."""
    return [(name, import_module(f"{__name__}.{module}").read) for module, name in _FORMATS.items()]
