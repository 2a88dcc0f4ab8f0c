"""What the good runs of one task have in common."""

from collections import defaultdict

from tracetui.spans.baseline.actions import Action, Behavior
from tracetui.spans.baseline.writes import Writes


class Task:
    def __init__(self, good: list[Behavior]) -> None:
        self.traces = [each.trace for each in good]
        self.long_ids = frozenset[str]().union(*(each.long_ids for each in good))
        runs = [calls_by_tool(each) for each in good]
        self.used = set[str]().union(*runs)
        needed = list(map(_needed_tools, good))
        common = set.intersection(*needed)
        self.required = {tool: calls[0] for tool, calls in runs[0].items() if tool in common}
        """The tools that worked in every good run, each with a call of it."""
        self.always_calls = all(needed)
        """Whether some tool worked in every good run, though maybe not the same one."""
        self._runs = runs
        self._ranks = [{tool: rank for rank, tool in enumerate(run)} for run in runs]
        self._writes: dict[str, Writes] = {}
        self._precedes: dict[tuple[str, str], bool] = {}

    def writes(self, tool: str) -> Writes:
        """Of a tool that is among `used`."""
        if tool not in self._writes:
            self._writes[tool] = Writes([run.get(tool, []) for run in self._runs])
        return self._writes[tool]

    def precedes(self, tool: str, later: str) -> bool:
        """Whether every good run used both, and `tool` first. It must be among `required`."""
        if (tool, later) not in self._precedes:
            in_order = all(ranks[tool] < ranks.get(later, -1) for ranks in self._ranks)
            self._precedes[tool, later] = in_order
        return self._precedes[tool, later]


def _needed_tools(behavior: Behavior) -> set[str]:
    return {action.tool for action in behavior.actions if action.matters and not action.failed}


def calls_by_tool(behavior: Behavior) -> dict[str, list[Action]]:
    """The calls that worked. The tools are in the order of their first."""
    calls = defaultdict(list)
    for action in behavior.actions:
        if not action.failed:
            calls[action.tool].append(action)
    return dict(calls)
