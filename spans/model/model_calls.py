"""Which model calls a run made, and which spans' tokens count. Each call and token counts once.

Wrappers repeat a call, up to several deep. Two instrumentations may each record it. An agent's
span may repeat the total of its calls, or be the only one to show it.
"""

from collections.abc import Iterator, Sequence
from itertools import filterfalse
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import astuple, replace

from tracetui.spans.model.shared_values import Values
from tracetui.spans.model.span import CALL_KINDS, Kind, Span
from tracetui.spans.model.usage import Usage, total_usage

SCOPE_KEYS = ("scope", "otel.scope.name", "otel.library.name")
"""In `meta`: as OTLP has it, and as Jaeger does."""
_SIDE_BY_SIDE = 64
"""How many earlier calls with the same counts a span is compared with."""


class Calls(Struct, frozen=True):
    models: list[Span]
    """One span for each real call of a chat model: the innermost, and its last attempt.

    Where that has no reply, a wrapper that has one stands for it.
    """
    billed: list[Span]
    """The spans whose `usage` counts: the innermost that has any, for each call.

    An agent's span is among them if it shows tokens that the calls under it do not.
    """
    usage: Usage | None
    embeddings: list[Span] = []
    """As `models`."""
    retried: list[Span] = []
    """The failed attempts that are left out of both, as another followed."""
    unbilled: list[Span] = []
    """Functions with tokens of their own: not in `usage`, but in budgets."""
    repeats: list[Span] = []
    """The model spans left out, as another instrumentation recorded the same call."""


def count_calls(spans: Sequence[Span]) -> Calls:
    """`spans` are those of a run, parents first."""
    relevant = [span for span in spans if span.kind in CALL_KINDS or span.usage]
    if not relevant:
        return Calls([], [], None)
    calls = [span for span in relevant if span.kind in CALL_KINDS]
    real, billed = _innermost(calls)
    totals = _beyond_calls(spans, real, billed) if len(calls) < len(relevant) else []
    repeats, retried = _repeats(real), _retried(real)
    billed = _without(billed, repeats) + _without_kind(totals, "function")
    real = _without(real, repeats + retried)
    return Calls(
        models=_without_kind(real, "embedding"),
        billed=billed,
        usage=total_usage(map(attrgetter("usage"), billed)),
        embeddings=_without_kind(real, "model"),
        retried=retried,
        unbilled=[span for span in totals if span.kind == "function"],
        repeats=repeats,
    )


def _without(spans: list[Span], others: list[Span]) -> list[Span]:
    return list(filterfalse(set(others).__contains__, spans)) if others else spans


def _without_kind(spans: list[Span], kind: Kind) -> list[Span]:
    return [span for span in spans if span.kind != kind]


def _retried(calls: list[Span]) -> list[Span]:
    """Each failed call that a sibling of the same name tried again. Siblings come by start."""
    failed: dict[tuple[str | None, str, int], list[Span]] = {}
    found = []
    for span in calls:
        if span.attempt and (before := failed.get((span.parent, span.name, span.attempt - 1))):
            found.append(before.pop(0))
        if span.status == "error":
            failed.setdefault((span.parent, span.name, span.attempt or 1), []).append(span)
    return found


def _innermost(models: list[Span]) -> tuple[list[Span], list[Span]]:
    """Those that wrap no other call, and those that wrap no other's tokens."""
    real, billed = [], []
    has_tokens: dict[Span, bool] = {}  # it, or a call that it wraps
    for model in reversed(models):
        inner = [has_tokens[span] for span in _wrapped(model)] if model.children else ()
        has_tokens[model] = any((model.usage, model.cached, *inner))
        if model.cached:
            continue
        if not inner:
            real.append(model)
        elif model.children == real[-1:] and _alone_has_reply(model):
            real[-1] = model
        if model.usage and not any(inner):
            billed.append(model)
    return real[::-1], billed[::-1]


def _alone_has_reply(wrapper: Span) -> bool:
    """As when MLflow sees only the raw response that LangChain asked a provider's SDK for."""
    [call] = wrapper.children
    return bool(wrapper.raw_output) and call.status == "ok" and not call.raw_output


def _wrapped(model: Span) -> Iterator[Span]:
    """The nearest spans of its kind below `model`. One that a tool called is a call of its own."""
    pending = list(model.children)
    while pending:
        span = pending.pop()
        if span.kind == model.kind:
            yield span
        elif span.kind != "tool":
            pending += span.children


def _repeats(calls: list[Span]) -> list[Span]:
    """Of the spans of one call, all but that which says most. The tracer's events repeat none."""
    whole = [span for span in calls if span.values is Values.NONE and span.model is not None]
    if len(whole) < 2 or len({span.name for span in whole}) < 2:
        return []
    return [span for group in _by_call(whole) for span in sorted(group, key=_says_less)[1:]]


def _says_less(span: Span) -> tuple[bool, bool]:
    return not span.usage, not span.raw_output


def _by_call(spans: list[Span]) -> list[list[Span]]:
    """The spans of each call, outermost first."""
    groups: dict[object, list[list[Span]]] = {}
    found = []
    for span in sorted(spans, key=lambda span: (span.start, -span.last_heard)):
        keys = call_keys(span.response_id, span.usage)
        latest = (group for key in keys for group in groups.get(key, [])[:-_SIDE_BY_SIDE:-1])
        if group := next((group for group in latest if _belongs(span, group)), None):
            group.append(span)
        else:
            found.append([span])
            for key in keys:
                groups.setdefault(key, []).append(found[-1])
    return found


def call_keys(response_id: str | None, usage: Usage | None) -> list[object]:
    """Two spans of one call have at least one of these in common."""
    counts: list[object] = [(usage.input, usage.output)] if usage else []
    return [response_id, *counts] if response_id else counts


def _belongs(span: Span, group: list[Span]) -> bool:
    """Equal counts alone do not make one call: it takes one id, or two instrumentations."""
    outer = group[0]
    if span.last_heard > outer.last_heard or any(other.name == span.name for other in group):
        return False
    if ids := {other.response_id for other in group if span.response_id} - {None}:
        return span.response_id in ids
    shorter, longer = sorted([outer.model or "", span.model or ""], key=len)
    return shorter in longer and all(_are_recorded_apart(span, other) for other in group)


def _are_recorded_apart(one: Span, other: Span) -> bool:
    """By their scopes, or else because only one instrumentation keeps the reply's id."""
    if (scope := _scope(one)) and (other_scope := _scope(other)):
        return scope != other_scope
    return bool(one.response_id) != bool(other.response_id)


def _scope(span: Span) -> object:
    """OpenTelemetry's name for the instrumentation that recorded it."""
    return next(filter(None, map((span.meta or {}).get, SCOPE_KEYS)), None)


def _beyond_calls(spans: Sequence[Span], real: list[Span], billed: list[Span]) -> list[Span]:
    """The spans that are no calls, each with the tokens that it shows and nothing under it does."""
    candidates = _totals_outside(spans, billed)
    counted, silent = set(billed), {span for span in real if span.usage is None}
    found = []
    shown: dict[Span, Usage | None] = {}
    for span in reversed(spans):
        counts = [shown.pop(child) for child in span.children]
        if not silent.isdisjoint(span.children):
            silent.add(span)
        if span in counted or span.cached:
            counts.append(span.usage)
        elif span in candidates and (rest := _rest(span, total_usage(counts), span in silent)):
            found.append(rest)
            counts.append(rest.usage)
        shown[span] = total_usage(counts)
    return found[::-1]


def _totals_outside(spans: Sequence[Span], billed: list[Span]) -> set[Span]:
    """The spans with tokens that are neither a call nor a part of one, such as its request."""
    found = {span for span in spans if span.usage and span.kind not in CALL_KINDS}
    pending = list(billed)
    while pending:
        parts = [span for span in pending.pop().children if span.kind != "tool"]
        found.difference_update(parts)
        pending += parts
    return found


def _rest(span: Span, below: Usage | None, has_silent_call: bool) -> Span | None:
    if below is None:
        return span
    # Where each call shows its tokens they are believed: some totals go on from earlier runs.
    if not has_silent_call or span.usage is None or span.usage.total <= below.total:
        return None
    pairs = zip(astuple(span.usage), astuple(below), strict=True)
    counts = [own and max(0, own - (counted or 0)) for own, counted in pairs]
    return replace(span, usage=Usage(*counts), cost=None)
