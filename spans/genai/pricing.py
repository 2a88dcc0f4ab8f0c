"""The price of model calls. What is unknown stays unknown, never zero."""

import re
from functools import lru_cache

from tracetui.spans.genai.tariff import Tariff
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span
from tracetui.spans.model.usage import Cost, Usage

_LOCAL = frozenset(
    [
        *("ollama", "ollama_chat", "llamacpp", "llama_cpp", "gpt4all", "lmstudio", "lm_studio"),
        *("mlx", "vllm", "hosted_vllm", "huggingfacepipeline"),
    ]
)
"""Providers that run a model on the user's own machines."""


def run_cost(run: Run) -> Cost:
    return sum(call_costs(run).values(), Cost())


def call_costs(run: Run) -> dict[str, Cost]:
    """By span id, the cost of each call. One that failed with no usage is taken to be free."""
    costs = {span.id: span_cost(span) for span in run.calls.billed}
    for span in (*run.calls.models, *run.calls.embeddings):
        if span.id in costs or span.status == "error":
            continue
        if not any(above.id in costs for above in run.ancestors(span)):
            costs[span.id] = span_cost(span)
    return costs


def span_cost(span: Span) -> Cost:
    answered = span.meta.get("response_model") if span.meta else None
    return Cost.of(
        call_price(
            span.usage,
            span.model or span.name,
            answered if isinstance(answered, str) else None,
            span.provider,
            span.service_tier,
            span.start,
            span.cost,
        )
    )


def call_price(
    usage: Usage | None,
    model: str,
    response_model: str | None = None,
    provider: str | None = None,
    service_tier: str | None = None,
    time: int = 2**62,
    reported: float | None = None,
) -> float | None:
    """US dollars, or None if unknown. `time` is the call's start; by default, the latest prices.

    `reported` is a cost that the provider or another tool gave, which is believed.
    """
    if reported is not None:
        return reported
    if _is_local(model, provider):
        return None if model.endswith("cloud") else 0.0  # Ollama also hosts models, by the month
    if usage is None or (usage.cached or 0) > usage.input:
        return None
    tariff = _tariff(model, response_model, provider, service_tier)
    return None if tariff is None else tariff.price(usage, time)


@lru_cache(maxsize=1024)
def _is_local(model: str, provider: str | None) -> bool:
    return not _LOCAL.isdisjoint(
        ((provider or "").lower().partition(".")[0], model.partition("/")[0])
    )


@lru_cache(maxsize=1024)
def _tariff(
    model: str, response_model: str | None, provider: str | None, tier: str | None
) -> Tariff | None:
    from tracetui.spans.genai.tariff_cache import cached_tariff  # most commands price nothing

    return cached_tariff(_names(model, response_model), provider, tier)


def _names(asked: str, answered: str | None) -> list[str]:
    """The names to look up, in order. What was asked for may be only a deployment or an alias."""
    if not answered or answered in (asked, asked * 2):  # format 1 has a name that came twice
        return [asked]
    if re.search(rf"[./]{re.escape(answered)}($|-v\d|@)", asked):  # with its seller or region
        return [asked, answered]
    is_dated = re.fullmatch(rf"{re.escape(asked)}-[\d-]+", answered)
    return [answered, asked] if is_dated else [answered]
