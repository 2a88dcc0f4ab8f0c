"""The user's metadata and tags, picked out from the framework's."""

from collections.abc import Iterable

from tracetui.tracers.recorder.options import Fields
from tracetui.tracers.serialize.snapshots import are_same

_FRAMEWORK_KEYS = ("langgraph_", "ls_", "lc_", "checkpoint_id", "checkpoint_map", "_")
_COMMON_KEYS = frozenset(
    """langgraph_step langgraph_node langgraph_triggers langgraph_path langgraph_checkpoint_ns
    checkpoint_ns ls_integration ls_provider ls_model_name ls_model_type ls_temperature
    ls_max_tokens lc_versions lc_tool_call_id""".split()  # noqa: SIM905
)
_FRAMEWORK_TAGS = ("seq:step:", "graph:step:", "map:key:", "langsmith:", "branch:", "condition:")
_PURPOSE = "lc_source"
"""Marks a middleware's own model call, such as one that summarises."""
_ABSENT = object()


def added_labels(metadata: Fields, tags: Iterable[str], inherited: Fields) -> Fields:
    """What a span has beyond the labels that it `inherited`. Usually nothing."""
    added = {} if _COMMON_KEYS.issuperset(metadata) else _added_metadata(metadata, inherited)
    for tag in tags:
        if type(tag) is str and not tag.startswith(_FRAMEWORK_TAGS):
            known = added.get("tags") or inherited.get("tags")
            known = known if type(known) is list else []
            if tag not in known:
                added["tags"] = [*known, tag]
    return added


def _added_metadata(metadata: Fields, inherited: Fields) -> Fields:
    added: Fields = {}
    for key in metadata.keys() - _COMMON_KEYS:
        value, known = metadata[key], inherited.get(key, _ABSENT)
        is_frameworks = str(key).startswith(_FRAMEWORK_KEYS) and key != _PURPOSE
        if not (value is known or is_frameworks or are_same(known, value)):
            added[key] = value
    return {key: added[key] for key in metadata if key in added} if len(added) > 1 else added
