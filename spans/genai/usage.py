"""Token counts, under the names that providers and frameworks give them."""

from typing import Any

from tracetui.spans.genai.coerce import Object, as_count, as_object
from tracetui.spans.model.usage import Usage

# Without case or underscores, as each has several spellings.
_INPUT = ("inputtokens", "prompttokens", "prompttokencount", "input")
_OUTPUT = ("outputtokens", "completiontokens", "candidatestokencount", "output")
_CACHED = ("cached", "cacheread", "cachedtokens", "cachedcontenttokencount", "cachereadinputtokens")
_REASONING = ("reasoning", "reasoningtokens", "thoughtstokencount")
# Anthropic and Bedrock count these beside the input, and Gemini its thoughts beside the output.
_BESIDE_INPUT = ("cachereadinputtokens", "cachecreationinputtokens", "cachewriteinputtokens")


def usage_of(value: Any) -> Usage | None:
    """From a provider's `usage` object, or LangChain's `usage_metadata`."""
    counts = _counts(as_object(value))

    def find(names: tuple[str, ...]) -> int | None:
        return next((counts[name] for name in names if name in counts), None)

    read, written = find(_INPUT), find(_OUTPUT)
    if read is None and written is None:
        return None
    read = read or 0
    if "prompttokens" not in counts:
        read += sum(counts.get(name, 0) for name in _BESIDE_INPUT)
    written = (written or 0) + counts.get("thoughtstokencount", 0)
    return Usage(read, written, find(_CACHED), find(_REASONING))


def _counts(fields: Object) -> dict[str, int]:
    counts = {}
    details = [item for key, item in fields.items() if key.lower().endswith("details")]
    for group in (*map(as_object, details), fields):
        for key, value in group.items():
            if (count := as_count(value)) is not None:
                counts[key.replace("_", "").lower()] = count
    return counts


def langfuse_usage(value: Any) -> Usage | None:
    """From `usageDetails`, whose keys do not overlap: `input` leaves out `input_cache_read`."""
    fields = as_object(value)
    if "input" not in fields and "output" not in fields:
        return usage_of(fields)
    counts = {key: count for key, item in fields.items() if (count := as_count(item)) is not None}

    def added(*words: str) -> int | None:
        found = [count for key, count in counts.items() if any(word in key for word in words)]
        return sum(found) if found else None

    read, written = added("input") or 0, added("output") or 0
    cached, reasoning = added("cache_read", "cached"), added("reasoning", "thoughts")
    # A count whose name tells no side is beside the others only if the total says so.
    unplaced = counts.get("total", 0) - read - written
    if unplaced > 0 and unplaced in (cached, (cached or 0) + (reasoning or 0)):
        read, unplaced = read + (cached or 0), unplaced - (cached or 0)
    if unplaced > 0 and unplaced == reasoning:
        written += unplaced
    return Usage(read, written, cached, reasoning) if read or written else None
