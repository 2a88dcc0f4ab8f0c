"""Other tools' traces, recognised by their content and turned into records.

A format is a module with `read(document)`, which gives the document's spans as drafts, or None if
the document is not its own.
"""

from typing import Any

from tracetui.spans.importers import (
    jaeger,
    langfuse,
    langsmith,
    otel_console,
    otel_sdk,
    otlp,
    phoenix,
)
from tracetui.spans.importers.normalize.draft import as_records
from tracetui.spans.importers.pages import page_of
from tracetui.spans.model.span import Record

_FORMATS = {
    "OTLP JSON": otlp,
    "OpenTelemetry console": otel_console,
    "Jaeger": jaeger,
    "LangSmith": langsmith,
    "Langfuse": langfuse,
    "Phoenix": phoenix,
    "OpenTelemetry SDK spans": otel_sdk,
}
NAMES = tuple(_FORMATS)


def convert(document: dict[str, Any]) -> list[Record] | None:
    """The records of one JSON object, or None if it is in no format known here.

    Raises `ValueError`, with the cause, if it is in one but cannot be read.
    """
    if ("name" in document and "start" in document) or (
        "event" in document and "trace" in document
    ):
        return None
    for name, module in _FORMATS.items():
        try:
            if (drafts := module.read(document)) is not None:
                return as_records(drafts)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        except RecursionError:
            raise ValueError(f"{name}: nested too deeply") from None
    page = page_of(document)
    return [] if page is not None and page.is_empty else None
