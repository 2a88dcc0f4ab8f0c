"""The files that a node wrote into its graph's state, as deepagents keeps them, and their edits."""

from collections.abc import Iterator
from difflib import unified_diff
from itertools import islice
from typing import Any

from msgspec import Struct

from tracetui.spans.analysis.related_spans import place_among
from tracetui.spans.analysis.state_history import Decode, decode, members, state_after
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

FILES = "files"
"""The key of the state: an object with a file for each path."""

_NEAR = 100
_CONTEXT_LINES = 2
_MOST_COMPARED = 2_000
"""Matching lines is quadratic, so a longer changed stretch counts as replaced whole."""

Files = dict[str, str | None]


class FileChange(Struct, frozen=True):
    path: str
    before: str | None
    """None if there was no such file, or if that is not known."""
    after: str | None
    """None if it was deleted."""
    is_before_known: bool = True

    @property
    def verb(self) -> str:
        if self.after is None:
            return "deleted"
        if not self.is_before_known:
            return "wrote"
        return "created" if self.before is None else "edited"

    def diff(self) -> list[str]:
        """Lines that begin with `+`, `-` or a space, and `@@` between stretches."""
        old, new = (self.before or "").splitlines(), (self.after or "").splitlines()
        head = max(0, _common_start(old, new) - _CONTEXT_LINES)
        tail = max(0, _common_start(old[head:][::-1], new[head:][::-1]) - _CONTEXT_LINES)
        old, new = old[head : len(old) - tail], new[head : len(new) - tail]
        if min(len(old), len(new)) > _MOST_COMPARED:
            return [f"-{line}" for line in old] + [f"+{line}" for line in new]
        lines = islice(unified_diff(old, new, n=_CONTEXT_LINES, lineterm=""), 3, None)
        return ["@@" if line.startswith("@@") else line for line in lines]


def file_changes(run: Run, node: Span, decode: Decode = decode) -> list[FileChange]:
    """What `node` did to each file. As quick in a run of any size.

    deepagents' tools write past their node's output, so the steps around it tell what changed.
    """
    if FILES not in (node.wrote or ()) or (graph := run.parent(node)) is None:
        return []
    at = place_among(graph.children, node)
    near = [span for span in graph.children[max(0, at - _NEAR) : at + _NEAR] if span.kind == "node"]
    before = _files_before(graph, node, near, decode)
    written = _files_in(decode(node.raw_output, node))
    if not written and (after := state_after(run, node, decode)):
        written = dict.fromkeys(before or ()) | _files_in(after)
        written = {path: written[path] for path in _own_paths(node, near, written, decode)}
    return [
        FileChange(path, (before or {}).get(path), text, before is not None)
        for path, text in written.items()
        if text != (before or {}).get(path)
    ]


def _files_before(graph: Span, node: Span, near: list[Span], decode: Decode) -> Files | None:
    """As the node read them, or else the nearest step since their last write. None if none did."""
    earlier = [span for span in near if span.start <= node.start and span.step != node.step]
    for reader in (node, *reversed(earlier)):
        if reader is not node and FILES in (reader.wrote or ()):
            return None
        state = members(decode(reader.raw_input, reader))
        if FILES in state or "messages" in state:  # and not a tool call, sent in the state's place
            return _files_in(state)
    given = members(decode(graph.raw_input, graph))
    return _files_in(given) if FILES in given else None


def _own_paths(node: Span, near: list[Span], files: Files, decode: Decode) -> Iterator[str]:
    """Of nodes that wrote side by side, each has the paths that no other's input alone names."""
    twins = [span for span in near if span.step == node.step and span is not node]
    others: set[str] = set()
    for twin in twins:
        if FILES in (twin.wrote or ()):
            others.update(_texts_in(decode(twin.raw_input, twin)))
            others.update(_files_in(decode(twin.raw_output, twin)))
    own = set(_texts_in(decode(node.raw_input, node))) if others else set()
    return (path for path in files if path in own or path not in others)


def _texts_in(value: Any, depth: int = 3) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif depth and isinstance(value, dict | list):
        for item in islice(value.values() if isinstance(value, dict) else value, _NEAR):
            yield from _texts_in(item, depth - 1)


def _files_in(state: Any) -> Files:
    """Empty unless every member of the key is a file, or None for one that is deleted."""
    state = members(state)
    stored = members(state.get(FILES) or members(state.get("update")).get(FILES))
    files = {path: _text_of(file) for path, file in stored.items()}
    are_files = all(files[path] is not None or file is None for path, file in stored.items())
    return files if are_files else {}


def _text_of(file: Any) -> str | None:
    match file:
        case {"content": str(data), "encoding": "base64"}:
            return f"[binary, {len(data) * 3 // 4:,} bytes]"
        case str(text) | {"content": str(text)}:
            return text
        case {"content": list(lines)}:
            return "\n".join(map(str, lines))
    return None


def _common_start(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((number for number, (one, other) in pairs if one != other), min(len(old), len(new)))
