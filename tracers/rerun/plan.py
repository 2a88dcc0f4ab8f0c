"""The options of a rerun: which calls are not simply answered from the log."""

import re
from collections.abc import Collection
from typing import Any

from msgspec import Struct

from tracetui.spans.model.errors import InputError

NETWORK = "network"


class Plan(Struct, frozen=True):
    """Each step is a kind of call, `all`, the name of a call, model or node, or a span's id."""

    log: str
    live: list[str] = []
    allow: list[str] = []
    answer: dict[str, Any] = {}
    ignore: list[str] = []
    traces: list[str] = []
    """The runs to use. Those that the program appends to the log are not among them."""

    @property
    def is_strict(self) -> bool:
        """Whether each recorded call must be made."""
        return not (self.live or self.allow or self.answer)

    def allows(self, steps: Collection[str]) -> bool:
        return any(step in steps for step in (*self.allow, *self.live))

    def ignored(self) -> list[re.Pattern[str]]:
        try:
            return list(map(re.compile, self.ignore))
        except re.error as error:
            raise InputError(f"--ignore {error.pattern!r} is not a pattern: {error}") from None
