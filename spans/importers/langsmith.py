"""LangSmith's runs: listed, nested in `child_runs`, or as the posts and patches of its SDK."""

from typing import Any

from tracetui.spans.genai.coerce import Object, as_object, as_text, filled, first, objects, take
from tracetui.spans.genai.usage import usage_of
from tracetui.spans.importers.normalize.draft import Draft
from tracetui.spans.model.span import Kind

KINDS: dict[str, Kind] = {"llm": "model", "chat_model": "model", "tool": "tool"}
KINDS |= {"retriever": "retriever", "agent": "graph", "embedding": "function"}

_LISTS = ("runs", "post", "patch", "data", "traces")
_MARKS = {"run_type", "dotted_order", "child_runs"}
_NAMES = {"id", "run_id", "name", "dotted_order"}
# A patch does not say what it belongs to, but these show that its output is a model's reply.
_REPLIES = {"generations", "choices", "candidates", "usage_metadata", "stop_reason"}
_UUID_LENGTH = 36


def read(document: Object) -> list[Draft] | None:
    if _is_run(document):
        runs, around = [document], {}
    else:
        runs = [run for key in _LISTS for run in objects(document.get(key))]
        around = {key: value for key, value in document.items() if key not in _LISTS}
        if not any(map(_is_run, runs)):
            return None
    trace = as_text(take(around, "trace_id"))
    drafts = []
    pending: list[tuple[Object, Draft | None]] = [(run, None) for run in reversed(runs)]
    while pending:
        run, above = pending.pop()
        drafts.append(draft := _read_run(dict(run), above, trace))
        if draft.parent is None:
            draft.add_meta(around)
        pending += [(child, draft) for child in reversed(objects(run.get("child_runs")))]
    return drafts


def _is_run(fields: Object) -> bool:
    is_patch = fields.get("operation") == "patch" and "id" in fields
    return is_patch or bool(fields.keys() & _MARKS and fields.keys() & _NAMES)


def _read_run(run: Object, above: Draft | None, trace: str | None) -> Draft:
    # The dotted order is the start and the id of each ancestor, then the run's own.
    order = str(run.get("dotted_order")).split(".")
    path = [part.partition("Z")[2] for part in order if len(part) > _UUID_LENGTH and "Z" in part]
    if above is not None:
        trace, parent = above.trace, above.id
    else:
        trace, parent = path[0] if path else trace, path[-2] if len(path) > 1 else None
    run_id = as_text(take(run, "id", "run_id")) or (path[-1] if path else None)
    parent = as_text(take(run, "parent_run_id")) or parent
    trace = as_text(take(run, "trace_id")) or trace
    draft = Draft(trace or (None if parent else run_id), run_id, parent, "", {})
    draft.name = as_text(take(run, "name")) or ""
    draft.start = draft.time("start", take(run, "start_time"))
    draft.end = draft.time("end", take(run, "end_time"))
    draft.error = as_text(take(run, "error"))
    draft.failed = bool(draft.error) or run.get("status") == "error"
    run_type = take(run, "run_type")
    draft.input, draft.output = take(run, "inputs"), _output(take(run, "outputs"))
    draft.is_patch = run_type is None and (draft.start is None or run.get("operation") == "patch")
    draft.kind = KINDS.get(str(run_type).strip().lower(), "chain")
    if draft.is_patch and _is_reply(as_object(draft.output)):
        draft.kind = "model"
    elif run_type not in (None, "chain", "llm", "tool", "retriever"):
        run["run_type"] = run_type
    extra = dict(as_object(take(run, "extra")))
    draft.add_meta(
        as_object(take(extra, "metadata")) | as_object(take(run, "metadata", "custom_metadata"))
    )
    if draft.kind == "model":
        _read_model(draft, run, extra)
    if thread := first(draft.meta, "thread_id", "session_id", "conversation_id"):
        draft.meta["thread_id"] = thread
    for key in ("child_runs", "operation", *(["dotted_order"] if path else [])):
        run.pop(key, None)
    run["events"] = [e for e in objects(run.get("events")) if e.get("name") not in ("start", "end")]
    draft.add_meta(run)
    draft.add_meta(extra)
    return draft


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
    draft.params |= filled({"provider": draft.meta.get("ls_provider")})
    counts = (
        run,
        run.get("token_usage"),
        draft.meta.get("usage_metadata"),
        draft.params.get("usage"),
    )
    # The service fills in zeros where it knows nothing.
    draft.usage = next((usage for usage in map(usage_of, counts) if usage and usage.total), None)
    tokens = [
        event.get("time")
        for event in objects(run.get("events"))
        if event.get("name") == "new_token"
    ]
    draft.first_token = draft.time(
        "first_token", take(run, "first_token_time") or (tokens or [None])[0]
    )
