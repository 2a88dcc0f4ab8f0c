"""What LangChain's middleware leaves in a log: its hooks, which are nodes, and its summaries."""

from typing import Any

from tracetui.spans.genai.coerce import as_object
from tracetui.spans.genai.types import Message
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

HOOK_ENDINGS = (".before_agent", ".before_model", ".after_model", ".after_agent")
"""`create_agent` names a hook's node after its middleware, with one of these."""

_BOOKKEEPING_ENDINGS = ("_count", "_fingerprints")
_SOURCE, _SUMMARIZATION = "lc_source", "summarization"
_LONGEST_COUNTS = 1_000


def only_kept_count(hook: Span) -> bool:
    """Whether a hook wrote nothing, or nothing but counts and notes of what it has seen."""
    if hook.dropped:
        return False
    if hook.wrote is not None and all(key.endswith(_BOOKKEEPING_ENDINGS) for key in hook.wrote):
        return True
    if "messages" in (hook.wrote or ()) or len(hook.raw_output) > _LONGEST_COUNTS:
        return False
    if not isinstance(update := hook.output, dict):
        return update is None and not hook.wrote
    keys = hook.wrote or update
    return all(key.endswith(_BOOKKEEPING_ENDINGS) or _is_count(update.get(key)) for key in keys)


def _is_count(value: Any) -> bool:
    counts = value.values() if isinstance(value, dict) else [value]
    return all(type(count) is int for count in counts)


def is_summarizing(run: Run, model: Span) -> bool:
    """Whether a model was called to summarise the history, and not to carry it on."""
    if model.meta and _SOURCE in model.meta:
        return bool(model.meta[_SOURCE] == _SUMMARIZATION)
    caller = run.parent(model)  # all that older logs and other tools' have to tell it by
    if caller is not None and caller.kind == "chain":
        caller = run.parent(caller)
    return caller is not None and caller.name.endswith("SummarizationMiddleware.before_model")


def is_summary(message: Message) -> bool:
    """Whether a message stands for the history that was summarised."""
    return as_object(message.extra.get("additional_kwargs")).get(_SOURCE) == _SUMMARIZATION
