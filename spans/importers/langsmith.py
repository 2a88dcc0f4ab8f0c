"""LangSmith's runs: listed, nested in `child_runs`, or as the posts and patches of its SDK."""

from typing import Any

from tracetui.spans.genai.coerce import Object, as_object, as_text, first, objects, take
from tracetui.spans.genai.usage import usage_of
from tracetui.spans.importers.normalize.draft import Draft
from tracetui.spans.model.span import CALL_KINDS, Kind

_KINDS: dict[str, Kind] = {"llm": "model", "chat_model": "model", "tool": "tool"}
_KINDS |= {"retriever": "retriever", "agent": "graph", "embedding": "embedding"}

_LISTS = ("runs", "post", "patch", "data", "traces")
_MARKS = {"run_type", "dotted_order", "child_runs"}
_NAMES = {"id", "run_id", "name", "dotted_order"}
# A patch does not say what it belongs to, but these show that its output is a model's reply.
_REPLIES = {"generations", "choices", "candidates", "usage_metadata", "stop_reason"}
_UUID_LENGTH = 36


def read(document: Object) -> list[Draft] | None:
    if _is_run(document):
        return _read_trees([document], {})
    runs = [run for key in _LISTS for run in objects(document.get(key))]
    if not any(map(_is_run, runs)):
        return None
    return _read_trees(runs, {key: item for key, item in document.items() if key not in _LISTS})


def _is_run(fields: Object) -> bool:
    is_patch = fields.get("operation") == "patch" and "id" in fields
    return is_patch or bool(fields.keys() & _MARKS and fields.keys() & _NAMES)


def _read_trees(runs: list[Object], around: Object) -> list[Draft]:
    """`around` is what the document holds beside its runs."""
    trace = as_text(take(around, "trace_id"))
    drafts = []
    pending: list[tuple[Object, Draft | None]] = [(run, None) for run in reversed(runs)]
    while pending:
        run, above = pending.pop()
        fields = dict(run)
        children = objects(fields.pop("child_runs", None))
        drafts.append(draft := _placed(fields, above, trace))
        _read_run(draft, fields)
        if draft.parent is None:
            draft.add_meta(around)
        pending += [(child, draft) for child in reversed(children)]
    return drafts


def _placed(run: Object, above: Draft | None, trace: str | None) -> Draft:
    """A draft with the run's ids: its own word for them, else its nesting's or dotted order's."""
    root, parent, own = _take_path(run)
    trace, parent = (root or trace, parent) if above is None else (above.trace, above.id)
    run_id = as_text(take(run, "id", "run_id")) or own
    parent = as_text(take(run, "parent_run_id")) or parent
    trace = as_text(take(run, "trace_id")) or trace or (None if parent else run_id)
    return Draft(trace, run_id, parent, as_text(take(run, "name")) or "", {})


def _take_path(run: Object) -> tuple[str | None, str | None, str | None]:
    """The ids of the root, the parent and the run. `dotted_order` lists each ancestor."""
    order = str(run.get("dotted_order")).split(".")
    path = [part.partition("Z")[2] for part in order if len(part) > _UUID_LENGTH and "Z" in part]
    if not path:
        return None, None, None
    del run["dotted_order"]
    return path[0], path[-2] if len(path) > 1 else None, path[-1]


def _read_run(draft: Draft, run: Object) -> None:
    draft.start = draft.time("start", take(run, "start_time"))
    draft.end = draft.time("end", take(run, "end_time"))
    draft.error = as_text(take(run, "error"))
    draft.failed = bool(draft.error)
    draft.read_status(run.get("status"))
    draft.input, draft.output = take(run, "inputs"), _output(take(run, "outputs"))
    _read_kind(draft, run)
    extra = dict(as_object(take(run, "extra")))
    draft.add_meta(
        as_object(take(extra, "metadata")) | as_object(take(run, "metadata", "custom_metadata"))
    )
    draft.add_usage(usage_of(run), usage_of(run.get("token_usage")))  # on a chain, its total
    if draft.kind == "model":
        _read_model(draft, run, extra)
    if draft.kind in CALL_KINDS or draft.usage:
        draft.billing.fill(cost=run.get("total_cost"))
    if thread := first(draft.meta, "thread_id", "session_id", "conversation_id"):
        draft.meta["thread_id"] = thread
    run["events"] = [e for e in objects(run.get("events")) if e.get("name") not in ("start", "end")]
    draft.add_meta(run)
    draft.add_meta(extra)


def _read_kind(draft: Draft, run: Object) -> None:
    run_type, operation = take(run, "run_type"), run.pop("operation", None)
    draft.is_patch = run_type is None and (draft.start is None or operation == "patch")
    draft.kind = _KINDS.get(str(run_type).strip().lower(), "chain")
    if draft.is_patch and _is_reply(as_object(draft.output)):
        draft.kind = "model"
    elif run_type not in (None, "chain", "llm", "tool", "retriever"):
        run["run_type"] = run_type


def _is_reply(output: Object) -> bool:
    # LangChain's own messages are what a chain around the model returns.
    return bool(output.keys() & _REPLIES) and "additional_kwargs" not in output


def _output(outputs: Any) -> Any:
    """LangSmith wraps whatever is not an object, and has an empty one for no output."""
    outputs = as_object(outputs) or outputs  # a bulk export has it as text
    if isinstance(outputs, dict) and outputs.keys() == {"output"}:
        return outputs["output"]
    return outputs or None


def _read_model(draft: Draft, run: Object, extra: Object) -> None:
    draft.params = dict(as_object(take(extra, "invocation_params")))
    counts = as_object(draft.meta.get("usage_metadata"))
    draft.add_usage(usage_of(counts), usage_of(draft.params.get("usage")))
    draft.billing.fill(cost=counts.get("total_cost"))
    tokens = [
        event.get("time")
        for event in objects(run.get("events"))
        if event.get("name") == "new_token"
    ]
    draft.first_token = draft.time(
        "first_token", take(run, "first_token_time") or (tokens or [None])[0]
    )
