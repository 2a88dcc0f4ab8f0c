"""genai-prices, asked once for each model and reduced to plain rates. It is slow to import."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache

import genai_prices
from genai_prices import types
from genai_prices.data import providers
from genai_prices.data_snapshot import DataSnapshot, find_provider_by_id

from tracetui.spans.genai.tariff import DAY, Rates, Tariff
from tracetui.spans.model.usage import Usage

# Each field of `Usage`: its name in the price list, and a count that fits with the others'.
_COUNTS = {
    "input": ("input_tokens", 20),
    "output": ("output_tokens", 20),
    "cached": ("cache_read_tokens", 4),
    "reasoning": ("output_reasoning_tokens", 2),
    "cache_write": ("cache_write_tokens", 4),
    "cache_write_1h": ("cache_write_1h_tokens", 2),
    "input_audio": ("input_audio_tokens", 4),
    "cached_audio": ("cache_audio_read_tokens", 2),
    "output_audio": ("output_audio_tokens", 2),
    "output_image": ("output_image_tokens", 2),
    "web_searches": ("web_searches", 0),
    "file_searches": ("storage_searches", 0),
}
# A cloud's clients carry the model's maker in their names too, as `anthropic-bedrock` does.
_CLOUDS = {
    "azure": "azure",
    "bedrock": "aws",
    "mantle": "aws",
    "vertex": "google",
    "gcp.": "google",
    "az.": "azure",
}
_BUNDLED = DataSnapshot(providers, from_auto_update=False)
_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)


def find_tariff(names: list[str], provider: str | None, tier: str | None) -> Tariff | None:
    """For the first of a model's names that the list has. The provider's own price comes first."""
    for name, seller in _candidates(names, _provider_id(provider or "")):
        try:
            sold_by, model = _BUNDLED.find_provider_model(name, None, seller, None)
        except LookupError:
            continue
        # The list has tiers only for a provider's own models, and files each under one of these.
        has_tiers = tier and any(model is each for each in sold_by.models)
        keys = ("service_tier", "processing", "speed")
        return _tariff(model, dict.fromkeys(keys, tier) if tier and has_tiers else None)
    return None


@lru_cache(maxsize=256)
def _provider_id(name: str) -> str | None:
    """The list's id for a name such as `google_genai`, `x_ai`, `groq.chat` or `aws.bedrock`."""
    name = name.lower()
    clouds = [cloud for word, cloud in _CLOUDS.items() if word in name]
    for spelling in (*clouds, name, name.replace("_", "-"), re.split(r"[._-]", name)[0]):
        if provider := find_provider_by_id(providers, spelling):
            return provider.id
    return None


def _candidates(names: list[str], seller: str | None) -> Iterator[tuple[str, str | None]]:
    """Each way to look a model up, as its name and its provider, the most exact first."""
    if seller:
        yield from ((name, seller) for name in names)
    for name in names:
        prefix, slash, rest = name.partition("/")
        named = _provider_id(prefix) if slash else None
        if (named or prefix == "models") and name.count("/") < 8:  # as LiteLLM and Google write it
            yield from _candidates([rest], named or seller)
        if name.startswith("arn:aws:bedrock:"):
            yield name.rpartition("/")[2], "aws"
        elif re.match(r"[a-z-]+\.[a-z]", name):  # Bedrock's `maker.model`
            yield name, "aws"
        yield name, None
        if name.startswith("text-embedding-"):  # whose maker the list does not tell by the name
            yield name, "openai"


def _tariff(model: types.ModelInfo, context: dict[str, str] | None) -> Tariff:
    def brackets(moment: int) -> list[Rates]:
        return _brackets(model.get_prices(_EPOCH + moment * _MICROSECOND, context))

    dates, hours = _changes(model)
    return Tariff(dates, hours, [[brackets(day + hour) for hour in hours] for day in dates])


def _changes(model: types.ModelInfo) -> tuple[list[int], list[int]]:
    """The dates and the times of day at which a model's price may change."""
    listed = model.prices if isinstance(model.prices, list) else []
    constraints = [each.constraint for each in listed]
    constraints += [each.constraint for each in model.price_variants or ()]
    dates, hours = {0}, {0}
    for constraint in constraints:
        if isinstance(constraint, types.StartDateConstraint):
            dates.add(_micros(constraint.start_date, time()))
        elif constraint is not None:
            ends = (constraint.start_time, constraint.end_time)
            hours.update(_micros(_EPOCH.date(), end) % DAY for end in ends)
    return sorted(dates), sorted(hours)


def _micros(day: date, hour: time) -> int:
    return (datetime.combine(day, hour, hour.tzinfo or UTC) - _EPOCH) // _MICROSECOND


def _brackets(prices: types.ModelPrice) -> list[Rates]:
    tiered = [each for each in vars(prices).values() if isinstance(each, types.TieredPrices)]
    thresholds = {-1} | {tier.start for each in tiered for tier in each.tiers}
    return [_rates(prices, above) for above in sorted(thresholds, reverse=True)]


def _rates(prices: types.ModelPrice, above: int) -> Rates:
    """Within a bracket a price is linear, so each rate is what one more of its count adds."""
    sample = dict(_COUNTS[field] for field in Usage.__struct_fields__)
    sample["input_tokens"] += above

    def price(counts: dict[str, int]) -> Decimal:
        return prices.calc_price(genai_prices.Usage(**counts))["total_price"]

    base = price(sample)
    rates = {name: price(sample | {name: count + 1}) - base for name, count in sample.items()}
    per_call = base - sum(rates[name] * count for name, count in sample.items())
    return Rates(above, float(per_call), tuple(map(float, rates.values())))
