"""What a rerun says: why it stopped, or what it did. All of it is masked."""

import re
from collections import Counter
from itertools import compress, count
from operator import ne
from typing import Any, NamedTuple

from tracetui.spans.analysis.stack_frames import library_of
from tracetui.spans.model import json_codec
from tracetui.spans.model.ids import short_id
from tracetui.tracers.masking import Masker
from tracetui.tracers.masking.pii import DETAILS
from tracetui.tracers.rerun.compare import ABSENT, Difference
from tracetui.tracers.rerun.ledger import Ledger
from tracetui.tracers.rerun.plan import Plan
from tracetui.tracers.rerun.recording import Recorded, Recording
from tracetui.tracers.rerun.request import Request
from tracetui.tracers.serialize.to_json import Serializer
from tracetui.tracers.source_code import is_edited

_BEFORE, _WIDTH = 30, 120
_CHANGING_PATH = "To pass over a path that changes from run to run, add --ignore REGEX."
_FRESH_THREAD = (
    "The prompt has only gained history. If a checkpointer holds the recorded thread, "
    "use a fresh one."
)


class Verdict(NamedTuple):
    warnings: list[str]
    summary: str
    """Why it has diverged, or else what it did."""
    has_stopped: bool
    has_unused: bool

    @property
    def lines(self) -> list[str]:
        return [*self.warnings, self.summary]


def verdict(plan: Plan, recording: Recording, ledger: Ledger) -> Verdict:
    notes = ledger.notes()
    warnings = _details(notes, "warning") + [
        f"{name} has been edited, and the log answered for its old code. "
        f'To run the new code, add --live {name} (in Python, live="{name}").'
        for name in _details(notes, "edited")
    ]
    for what, detail in notes:
        if what == "stop":
            return Verdict(warnings, detail, True, False)
    unused = unused_calls(recording, ledger)
    if unused and plan.is_strict:
        return Verdict(warnings, not_made(unused), False, True)
    summary = _tally(notes, len(unused))
    allowed = [name for name in plan.allow if name in recording.tools]
    if allowed and not warnings and not _details(notes, "live"):
        summary += f". --allow runs only what the log lacks; to run it anyway, --live {allowed[0]}"
    return Verdict(warnings, summary, False, False)


def _details(notes: list[tuple[str, str]], kind: str) -> list[str]:
    return list(dict.fromkeys(detail for what, detail in notes if what == kind))


def has_new_code(request: Request, recorded: Recorded) -> bool:
    """Whether the user has edited the call's function. A library's changes with each upgrade."""
    is_new = is_edited(recorded.request.code, request.code)
    return is_new and not library_of(recorded.span.source or "")


def unused_calls(recording: Recording, ledger: Ledger) -> list[Recorded]:
    calls = recording.calls.values()
    return [call for call in calls if not (call.is_used or ledger.is_claimed(call.span.id))]


def not_made(calls: list[Recorded]) -> str:
    first = calls[0].span
    which = f"{first.kind} {first.model or first.name}, span {short_id(first.id)}"
    if len(calls) == 1:
        return f"1 recorded call was not made: {which}"
    return f"{len(calls)} recorded calls were not made; the first is {which}"


def _tally(notes: list[tuple[str, str]], unused: int) -> str:
    counts = Counter(what for what, _ in notes)
    answered = counts["recorded"] + counts["given"]
    line = f"{answered} call{'s' * (answered != 1)} answered"
    if counts["inexact"]:
        line += f" ({counts['inexact']} apart from ids, times or masks)"
    line += f", {counts['live']} live" + (f", {unused} recorded and not made" if unused else "")
    asked, taken = set(_details(notes, "asked")), set(_details(notes, "taken"))
    if untaken := ", ".join(sorted(asked - taken)):
        line += f". No tool call took what a model asked of {untaken}: any code for that ran"
    return line


def place_of(request: Request) -> str:
    return " > ".join([*request.nodes, f"{request.word} {request.model or request.name}"])


def mismatch(request: Request, nearest: Recorded | None, difference: Difference | None) -> str:
    """Why the log has no answer for `request`."""
    masker = _masker_like(nearest)
    is_a_model = request.kind in ("model", "embedding")
    subject = place_of(request)
    if not is_a_model:
        subject += f"({_cut(_shown(request.body['input'], 'input', masker), 0)})"
    if nearest is None or difference is None:
        lines = [f"{subject} is not in the recording"]
    else:
        span, field = short_id(nearest.span.id), masker.text(_field(difference))
        lines = [
            f"{subject} differs from span {span} in {field}"
            if is_a_model
            else f"{subject} is not in the recording. The nearest, span {span}, differs in {field}",
            *_both(difference, masker),
        ]
        if _has_gained_history(nearest.request, request):
            lines.append(_FRESH_THREAD)
    doing = "ask the model" if is_a_model else "run it"
    step = request.word if is_a_model else request.name
    return "\n  ".join([*lines, f"To {doing} for real, add --allow {step}."])


def _masker_like(call: Recorded | None) -> Masker:
    """One that also masks the personal details that were masked in the call."""
    text = json_codec.dumps(call.request.body).decode() if call else ""
    return Masker([name for name, (label, _) in DETAILS.items() if label in text])


def _field(difference: Difference) -> str:
    if difference.path[:1] == ("unlisted",):
        return f"the parameter {difference.path[-1]}"
    parts = (f"[{part}]" if type(part) is int else f".{part}" for part in difference.path)
    return "".join(parts).lstrip(".")


def _both(difference: Difference, masker: Masker) -> list[str]:
    if difference.path[:1] == ("unlisted",):
        return [
            f"The log leaves its values out. To pass over it, add --ignore {difference.path[-1]}."
        ]
    key = str(difference.path[-1]) if difference.path else ""
    old, new = (_shown(value, key, masker) for value in difference[1:])
    if old == new:
        old, new = (_shown([value], key, masker)[1:-1] for value in difference[1:])
    same = next(compress(count(), map(ne, old, new)), min(len(old), len(new)))
    start = max(0, same - _BEFORE)
    is_in_a_path = re.search(r"[/\\]\S*\Z", old[start:same])
    lines = [f"recorded: {_cut(old, start)}", f"now:      {_cut(new, start)}"]
    return [*lines, _CHANGING_PATH] if is_in_a_path else lines


def _shown(value: Any, key: str, masker: Masker) -> str:
    if value is ABSENT:
        return repr(value)
    (plain,) = Serializer(masker).payload({key: value}).values()
    return plain if type(plain) is str else json_codec.dumps(plain).decode()


def _cut(text: str, start: int) -> str:
    part = text[start : start + _WIDTH]
    part = "".join(each if each.isprintable() else repr(each)[1:-1] for each in part)
    return "…" * (start > 0) + part + "…" * (len(text) > start + _WIDTH)


def _has_gained_history(old: Request, new: Request) -> bool:
    before, after = (
        [(m.get("role"), m.get("content")) for m in r.body.get("messages", ()) if type(m) is dict]
        for r in (old, new)
    )
    said = [message for message in before if message[0] != "system"]
    return bool(said) and len(after) > len(before) and after[-len(said) :] == said
