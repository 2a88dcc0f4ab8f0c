"""The semantic conventions that give meaning to an OpenTelemetry span's attributes.

Any of them may appear in any format, and several on one span.
"""

import re
from functools import lru_cache
from importlib import import_module
from itertools import repeat

from stringzilla import contains  # seven times as fast as `in`, and this is asked of every call

from tracetui.spans.genai.coerce import Object, as_count, as_object, unwrap
from tracetui.spans.importers.normalize.draft import Billing, Draft
from tracetui.spans.importers.semconv import gen_ai, mlflow, roundtrip
from tracetui.spans.importers.semconv.convention import Convention, SpanEvent
from tracetui.spans.model.span import CALL_KINDS, Kind
from tracetui.spans.model.usage import Usage

# Where two disagree, the earlier one is believed.
_MODULES = ("openinference", "langfuse", "vercel", "gen_ai", "openllmetry", "monocle", "mlflow")
_CONVENTIONS: list[Convention] = [import_module(f"{__name__}.{m}").CONVENTION for m in _MODULES]

_KINDS = {key: kinds for each in _CONVENTIONS for key, kinds in each.kinds.items()}
_TOKENS = {key: count for each in _CONVENTIONS for key, count in each.tokens.items()}
_THREADS = ("thread_id", *(key for each in _CONVENTIONS for key in each.threads))
_BILLING = [
    (key, name) for each in _CONVENTIONS for name, keys in each.billing.items() for key in keys
]
_RANK = {key: rank for rank, key in enumerate([*_KINDS, *_THREADS])}
_KIND_KEYS, TOKEN_KEYS, _THREAD_KEYS = frozenset(_KINDS), frozenset(_TOKENS), frozenset(_THREADS)
_MODEL_KEYS = frozenset(["gen_ai.request.model", "gen_ai.response.model", "llm.model_name"])
_SEARCH = re.compile(rb"(?:web|file)_?[sS]earch")
_CACHED = re.compile(rb'(?:cache|ephemeral)\w*\\*": ?[1-9]')
_BILLING_WORDS = (b'"model', b'"usage', b'"cost', b"_tier", b"eTier", b"ls_provider", b"ls_model")
_NO_CALL = re.compile(r"agent|embed|rank|task|tool|flow|loop|cycle|memory|guard")

GIST = frozenset([*_RANK, *_TOKENS, *_MODEL_KEYS, "metadata"])
"""The attributes that `kind_of`, `usage_of` and `thread_of` look at."""
VERDICTS = frozenset([roundtrip.SPAN, *(key for each in _CONVENTIONS for key in each.verdicts)])
"""The attributes that can change a span's status, kind, thread or usage in other ways."""
BILLING_KEYS = frozenset(key for key, name in _BILLING if name != "response_id")
DOCUMENT_KEYS = frozenset(key for each in _CONVENTIONS for key in each.documents)


def read(draft: Draft, attributes: Object, events: list[SpanEvent]) -> bool:
    """Move into `draft` what any convention understands. True if that made the span whole."""
    if roundtrip.SPAN in attributes and roundtrip.read(draft, attributes):
        return True
    if mlflow.TRACE_ID in attributes:
        mlflow.decode(attributes)
    draft.kind, thread = kind_of(attributes), thread_of(attributes)
    draft.usage = usage_of(attributes)
    if draft.kind in CALL_KINDS or draft.usage:
        read_billing(draft.billing, attributes)
    if thread is not None:
        draft.meta["thread_id"] = thread
    words = {key.partition(".")[0] for key in attributes}
    for convention in _CONVENTIONS:
        if not words.isdisjoint(convention.prefixes):
            convention.read(draft, attributes, events)
    return False


def read_billing(billing: Billing, attributes: Object) -> None:
    """Attributes that say no more than `billing` then does are removed."""
    for key, name in _BILLING:
        if key in attributes:
            billing.fill(**{name: attributes[key]})
            is_metadata = key.endswith("ls_provider")
            if attributes[key] in (getattr(billing, name), "unknown") and not is_metadata:
                del attributes[key]


def may_add_usage(document: bytes) -> bool:
    """Whether the JSON of an attribute in `DOCUMENT_KEYS` may add to the span's own counts."""
    if contains(document, b"earch") and _SEARCH.search(document):
        return True
    may_be_cached = contains(document, b"cache") or contains(document, b"ephemeral")
    return may_be_cached and bool(_CACHED.search(document))


def may_add_billing(document: bytes) -> bool:
    """The same for what `read_billing` finds. If so, only `read` can settle it."""
    return any(map(contains, repeat(document), _BILLING_WORDS))


def kind_of(attributes: Object) -> Kind:
    keys = sorted(_KIND_KEYS.intersection(attributes), key=_RANK.__getitem__)
    said = {key: str(attributes[key]).strip(' \t\n"').lower() for key in keys}
    for key, word in said.items():
        if kind := _KINDS[key].get(word):
            return kind
    # Some instrumentations mark a call only by naming its model, or by an operation of their own.
    if _NO_CALL.search(said.pop(gen_ai.OPERATION, "")) or set(said.values()) - {"", "unknown"}:
        return "function"
    return "function" if _MODEL_KEYS.isdisjoint(attributes) else "model"


def usage_of(attributes: Object) -> Usage | None:
    counts: dict[str, int] = {}
    for key, side in _token_keys(TOKEN_KEYS.intersection(attributes)):
        if (count := as_count(attributes[key])) is not None:
            counts[side] = count
    if "input" not in counts and "output" not in counts:
        return None
    read, written = counts.pop("input", 0), counts.pop("output", 0)
    if not counts:
        return Usage(read, written)
    cached, reasoning = counts.pop("cached", None), counts.pop("reasoning", None)
    if (in_cache := (cached or 0) + counts.get("cache_write", 0)) > read:
        read += in_cache  # they cannot be within it, so they were counted beside it
    return Usage(read, written, cached, reasoning, **{k: n for k, n in counts.items() if n})


@lru_cache(maxsize=256)
def _token_keys(keys: frozenset[str]) -> list[tuple[str, str]]:
    """Those that hold a count, and which; the one to believe comes last."""
    return [(key, side) for key, side in reversed(_TOKENS.items()) if key in keys]


def thread_of(attributes: Object) -> object:
    metadata = attributes.get("metadata")
    if "thread_id" in str(metadata) and (thread := as_object(metadata).get("thread_id")):
        return thread
    for key in sorted(_THREAD_KEYS.intersection(attributes), key=_RANK.__getitem__):
        if thread := unwrap(attributes[key]):
            return thread
    return None
