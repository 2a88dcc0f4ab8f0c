"""The user's metadata and tags, picked out from the framework's."""

from typing import Any

from tracetui.tracers.events import Fields

_FRAMEWORK_KEYS = ("langgraph_", "ls_", "lc_", "checkpoint_", "_")
_COMMON_KEYS = frozenset(
    """langgraph_step langgraph_node langgraph_triggers langgraph_path langgraph_checkpoint_ns
    checkpoint_ns ls_integration ls_provider ls_model_name ls_model_type lc_versions""".split()  # noqa: SIM905
)
_FRAMEWORK_TAGS = ("seq:step:", "graph:step:", "map:key:", "langsmith:", "branch:", "condition:")
_ABSENT = object()


def added_labels(metadata: Fields, tags: list[str], inherited: Fields) -> Fields:
    """What a span has beyond the labels that it `inherited`. Usually nothing."""
    added: Fields = {}
    if not _COMMON_KEYS.issuperset(metadata):
        for key, value in metadata.items():
            if key in _COMMON_KEYS or _same(value, inherited.get(key, _ABSENT)):
                continue
            if not str(key).startswith(_FRAMEWORK_KEYS):
                added[key] = value
    for tag in tags:
        if type(tag) is str and not tag.startswith(_FRAMEWORK_TAGS):
            known = added.get("tags") or inherited.get("tags")
            known = known if type(known) is list else []
            if tag not in known:
                added["tags"] = [*known, tag]
    return added


def _same(value: Any, other: Any) -> bool:
    try:
        return value is other or (value == other) is True
    except Exception:
        return False
