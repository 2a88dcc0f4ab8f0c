"""MLflow's traces: from its SDK, its commands, its REST API, its frames or its artifacts.

Its spans are OpenTelemetry's: as OTLP has them, or in MLflow 2 as the console exporter does.
"""

import re
from collections import defaultdict
from itertools import chain, starmap

from tracetui.spans.genai.coerce import Object, as_object, first, objects
from tracetui.spans.importers import otel_console, otlp
from tracetui.spans.importers.frames import rows_of
from tracetui.spans.importers.normalize.draft import Draft
from tracetui.spans.importers.semconv.mlflow import TRACE_ID

_METADATA = ("trace_metadata", "request_metadata")
# The spans say these too, and whole.
_SUMMARIES = re.compile(r"mlflow\.trace(?:Inputs|Outputs|Name|\.size.*|\.tokenUsage|\.cost)")
_NUMBERED = re.compile(r"(.+)_([1-9]\d{0,8})")
_NO_SPANS = "it lists traces without their spans: get each trace, or search with the spans included"


def read(document: Object) -> list[Draft] | None:
    if _is_span(document):
        return [_read_span(document)]
    listed = objects(document.get("traces")) or rows_of(document, "spans")
    traces = list(map(_parts, listed or [document]))
    if any(_is_span(spans[0]) for _, spans in traces if spans):
        return list(chain.from_iterable(starmap(_read_trace, traces)))
    if any(first(info, *_METADATA) for info, _ in traces):
        raise ValueError(_NO_SPANS)
    return None


def _parts(trace: Object) -> tuple[Object, list[Object]]:
    """What is said of a whole trace, and its spans."""
    match trace:
        case {"trace": {"trace_info": dict()} as inner}:
            return _parts(inner)
        case {"trace_info": dict(info)}:
            return info, objects(trace.get("spans"))
        case {"info": dict(info), "data": dict(data)}:
            return info, objects(data.get("spans"))
    return trace, objects(trace.get("spans"))


def _is_span(fields: Object) -> bool:
    match fields.get("attributes"):
        case dict(attributes):
            return TRACE_ID in attributes
        case list(pairs):
            return any(pair.get("key") == TRACE_ID for pair in objects(pairs))
    return False


def _read_span(span: Object) -> Draft:
    if "start_time_unix_nano" in span or "startTimeUnixNano" in span:
        return otlp.read_span(span, {})
    return otel_console.read_span(dict(span), as_object(span.get("attributes")))


def _read_trace(info: Object, spans: list[Object]) -> list[Draft]:
    drafts = list(map(_read_span, spans))
    if not any("links" in span for span in spans):  # which came after the numbers went
        _drop_numbers(drafts)
    for draft in drafts:
        if draft.parent is None:
            _read_info(draft, info)
    return drafts


def _read_info(root: Draft, info: Object) -> None:
    said = as_object(first(info, *_METADATA)) | as_object(info.get("tags"))
    if session := said.pop("mlflow.trace.session", None):
        root.meta.setdefault("thread_id", session)
    root.add_meta({key: value for key, value in said.items() if not _SUMMARIES.fullmatch(key)})
    root.add_meta({key: info.get(key) for key in ("assessments", "client_request_id")})


def _drop_numbers(drafts: list[Draft]) -> None:
    """Before 3.6, MLflow renames two spans called `agent` to `agent_1` and `agent_2`."""
    by_name: dict[str, dict[int, Draft]] = defaultdict(dict)
    for draft in drafts:
        own_names = draft.meta.get("langgraph_node"), draft.meta.get("mlflow.spanFunctionName")
        if draft.name not in own_names and (numbered := _NUMBERED.fullmatch(draft.name)):
            by_name[numbered[1]][int(numbered[2])] = draft
    for name, group in by_name.items():
        if max(group) == len(group) > 1:
            for draft in group.values():
                draft.name = name
