"""The parser of token counts, under the names that providers and frameworks give them."""

import re
from functools import lru_cache
from typing import Any

from tracetui.spans.genai.coerce import Object, as_count, as_object, objects
from tracetui.spans.model.usage import Usage

# Each count's spellings, in lower case and without underscores. `input.x` is an `x` among the
# input's details. Anthropic, Bedrock and Gemini give those named `..._beside` apart from the
# totals, where others include them.
_SPELLINGS = {
    "input": "input inputtokens prompttokens prompttokencount promptevalcount totalinputtokens",
    "output": "output outputtokens completiontokens candidatestokencount responsetokencount "
    "evalcount totaloutputtokens",
    "total": "total totaltokens totaltokencount",
    "cached": "cached cacheread cachedtokens cachereadtokens cachedinputtokens "
    "cachedcontenttokencount promptcachehittokens totalcachedtokens",
    "cached_beside": "cachereadinputtokens",
    "cache_write": "cachewrite cachewritetokens cachecreation cachecreationtokens",
    "cache_write_beside": "cachecreationinputtokens cachewriteinputtokens",
    "cache_write_5m": "ephemeral5minputtokens cached.5m",
    "cache_write_1h": "ephemeral1hinputtokens cached.1h cachewrite1h",
    "reasoning": "reasoning reasoningtokens thinkingtokens",
    "reasoning_beside": "thoughtstokencount totalthoughttokens",
    "tool_input_beside": "tooluseprompttokencount",
    "input_audio": "inputaudio input.audio input.audiotokens",
    "cached_audio": "cachedaudio cached.audio cached.audiotokens",
    "output_audio": "outputaudio output.audio output.audiotokens",
    "output_image": "outputimage output.image output.imagetokens",
    "web_searches": "websearches websearchrequests",
    "file_searches": "filesearches",
}
_NAMES = {spelling: name for name, words in _SPELLINGS.items() for spelling in words.split()}
_GROUP = re.compile(
    r"(?:(?P<input>input|prompt)|(?P<output>output|completion|candidates|response)).*details"
    r"|(?P<cached>cache.*)|(?P<other>details|servertooluse)"
)
_TIER = re.compile(r"^(?:priority|flex)_")  # as in LangChain's `priority_cache_read`
# Langfuse adds up every key that has a side's name in it.
_LANGFUSE = {
    name: re.compile(words)
    for name, words in {
        "input": "input",
        "output": "output",
        "total": "^total$",
        "cached": "cache_read|cached",
        "reasoning": "reasoning|thoughts",
        "cache_write": "cache_creation|cache_write|ephemeral",
        "cache_write_1h": "1h",
        "input_audio": "input_audio",
        "output_audio": "output_audio",
    }.items()
}
_TOTALS = {"input", "output", "total"}
_PRICED_APART = Usage.__struct_fields__[4:]


def usage_of(value: Any) -> Usage | None:
    """From a provider's `usage` object, LangChain's `usage_metadata`, or the log's own form."""
    fields = as_object(value)
    counts = _counts(fields, "")
    if "input" not in counts and "output" not in counts:
        return None
    if counts.keys() <= _TOTALS:
        return Usage(counts.get("input", 0), counts.get("output", 0))
    _include_details(counts, input_is_whole="prompt_tokens" in fields)
    rest = [count or None for count in map(counts.get, _PRICED_APART)]
    return Usage(
        counts["input"], counts["output"], counts.get("cached"), counts.get("reasoning"), *rest
    )


def reported_cost(fields: Object) -> float | None:
    """The dollars that a provider names, as OpenRouter and Perplexity do in their `usage`."""
    dollars = fields.get("cost")
    if type(dollars) is dict:
        dollars = dollars.get("total_cost")
    return float(dollars) if isinstance(dollars, int | float) and 0 <= dollars < 1e12 else None


def _counts(fields: Object, group: str) -> dict[str, int]:
    counts: dict[str, int] = {}
    for key, value in fields.items():
        name, inner = _meaning(group, key)
        if name and (count := as_count(value)) is not None:
            counts[name] = count
        elif inner and value:
            counts = _counts(_details(value), inner) | counts
    return counts


@lru_cache(maxsize=512)
def _meaning(group: str, key: str) -> tuple[str | None, str | None]:
    """The count that a key may hold, and the group of details that it may hold."""
    word = _TIER.sub("", str(key)).replace("_", "").lower()
    inner = _GROUP.fullmatch(word)
    return _NAMES.get(f"{group}.{word}") or _NAMES.get(word), inner and inner.lastgroup


def _details(value: Any) -> Object:
    """Gemini lists its details by modality, and Bedrock its cache writes by lifetime."""
    if type(value) is dict:
        return value
    listed = {}
    for item in objects(value):
        match item:
            case (
                {"modality": str(kind), "tokenCount": count}
                | {"modality": str(kind), "token_count": count}
                | {"ttl": str(kind), "inputTokens": count}
            ):
                listed[str.__str__(kind)] = count
    return listed or as_object(value)


def _include_details(counts: dict[str, int], *, input_is_whole: bool) -> None:
    """Make `input` and `output` include their details.

    `prompt_tokens` already does under LiteLLM, and under ChatBedrock does not, as its total shows.
    """
    get = counts.get
    read, written = get("input", 0), get("output", 0)
    beside = get("cached_beside", 0) + get("cache_write_beside", 0) + get("tool_input_beside", 0)
    if not input_is_whole or get("total") == read + written + beside:
        read += beside
    if "cached_beside" in counts:
        counts.setdefault("cached", counts["cached_beside"])
    if "reasoning_beside" in counts:
        counts["reasoning"] = counts["reasoning_beside"]
    # Only its total tells that a host such as xAI counts reasoning apart.
    if "reasoning_beside" in counts or get("total") == read + written + get("reasoning", 0):
        written += get("reasoning", 0)
    by_lifetime = get("cache_write_5m", 0) + get("cache_write_1h", 0)
    counts["cache_write"] = get("cache_write") or get("cache_write_beside") or by_lifetime
    counts["input"], counts["output"] = read, written


def langfuse_usage(value: Any) -> Usage | None:
    """From `usageDetails`, whose keys do not overlap: `input` leaves out `input_cache_read`."""
    fields = as_object(value)
    if fields.keys().isdisjoint(("input", "output")):
        return usage_of(fields)
    counts: dict[str, int] = {}
    for key, item in fields.items():
        for name, words in _LANGFUSE.items():
            if words.search(key) and (count := as_count(item)) is not None:
                counts[name] = counts.get(name, 0) + count
    _place_by_total(counts)
    return usage_of(counts) if counts["input"] + counts["output"] else None


def _place_by_total(counts: dict[str, int]) -> None:
    """A count whose name tells no side is beside the others only if the total says so."""
    cached, reasoning = counts.get("cached", 0), counts.get("reasoning", 0)
    unplaced = (
        counts.pop("total", 0) - counts.setdefault("input", 0) - counts.setdefault("output", 0)
    )
    if unplaced in (cached, cached + reasoning):
        counts["input"] += cached
        unplaced -= cached
    if unplaced == reasoning:
        counts["output"] += reasoning
