"""What to mask, as the command line gives it: text that can be handed to another process.

It stands outside `masking`, whose patterns most commands should not wait to compile.
"""

import pkgutil
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

Rule = str | re.Pattern[str] | Callable[[str], str]
Mask = bool | Rule | Iterable[Rule]
PERSONAL = ("emails", "phones", "cards")
"""The rules that have a name."""


@dataclass(frozen=True)
class MaskSettings:
    enabled: bool = True
    details: Sequence[str] = ()
    patterns: Sequence[str] = ()
    functions: Sequence[str] = ()
    """Each as `module:name`."""

    def mask(self) -> Mask:
        """The value for `mask=`. It imports the functions' modules."""
        if not self.enabled:
            return False
        functions = map(_function, self.functions)
        return [*dict.fromkeys(self.details), *map(re.compile, self.patterns), *functions]


def _function(name: str) -> Rule:
    found: Rule = pkgutil.resolve_name(name)
    if not callable(found):
        raise ValueError(f"{name} cannot be called")
    return found
