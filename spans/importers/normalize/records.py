"""Drafts as records: the steps that follow every importer."""

from operator import attrgetter

from tracetui.spans.genai.coerce import MISFIT, filled
from tracetui.spans.importers.normalize import exceptions, graph_structure, payloads
from tracetui.spans.importers.normalize.draft import Billing, Draft
from tracetui.spans.model.json_codec import raw
from tracetui.spans.model.span import FIELDS, Record

_COPIED = [field for field in FIELDS if field.key in Draft.__struct_fields__]
_PAYLOADS = [(field.key, field.attribute) for field in _COPIED if field.is_payload]
_PLAIN = [field.key for field in _COPIED if not field.is_payload]
_plain_values = attrgetter(*_PLAIN)
_BILLED = [field.key for field in FIELDS if field.key in Billing.__struct_fields__]
_NO_BILLING = Billing()


def as_records(drafts: list[Draft]) -> list[Record]:
    """Raises `ValueError` if nothing in the batch has a time."""
    _fill_traces(drafts)
    if undated := [d for d in drafts if d.start is None and not (d.is_patch or d.exact)]:
        _fill_starts(undated, drafts)
    return list(map(as_record, drafts))


def as_record(draft: Draft) -> Record:
    if draft.exact is not None:
        return draft.exact
    try:
        payloads.normalize(draft)
    except MISFIT as error:  # the values stay as they were written
        draft.meta["unreadable"] = f"{type(error).__name__}: {error}"
    if not draft.is_patch:  # whose post names the model that was asked for
        draft.billing.settle()
    if draft.failed or draft.error:
        exceptions.set_status(draft)
    record = _copied(draft)
    if draft.is_patch:
        record.event = "update" if draft.end is None else "end"
        record.name = record.kind = record.start = None
    elif "langgraph_node" in draft.meta:
        graph_structure.mark_node(record)
    return record


def _copied(draft: Draft) -> Record:
    record = Record()
    for key, value in zip(_PLAIN, _plain_values(draft), strict=True):
        if value is not None:
            setattr(record, key, value)
    if draft.billing != _NO_BILLING:
        _copy_billing(draft, record)
    record.kind, record.meta = draft.kind or "function", draft.meta or None
    for key, attribute in _PAYLOADS:
        value = getattr(draft, key)
        if value is not None and (value or key not in ("params", "tools")):
            setattr(record, attribute, raw(value))
    return record


def _copy_billing(draft: Draft, record: Record) -> None:
    for key in _BILLED:
        setattr(record, key, getattr(draft.billing, key))
    draft.meta |= filled({"response_model": draft.billing.response_model})


def _fill_traces(drafts: list[Draft]) -> None:
    traces = {draft.id: draft.trace for draft in drafts}
    for draft in drafts:
        if not draft.trace:  # one whose parent is elsewhere is left to the index
            draft.trace = traces.get(draft.parent) if draft.parent else draft.id or "untraced"
            traces[draft.id] = draft.trace
        draft.is_patch = draft.is_patch and bool(draft.trace and draft.id)


def _fill_starts(undated: list[Draft], batch: list[Draft]) -> None:
    """A span with no readable start is placed at its end, or with its batch, to keep it."""
    earliest = min(filter(None, (draft.start or draft.end for draft in batch)), default=None)
    if earliest is None:
        said = undated[0].meta.get("unreadable_start")
        raise ValueError(f"{str(said)[:40]!r} is not a time" if said else "a span has no start")
    for draft in undated:
        draft.start = draft.end or earliest
        draft.meta.setdefault("unreadable_start", None)
