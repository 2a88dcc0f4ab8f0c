"""What a tracer records, and what holds when two tracers share a log."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from tracetui.tracers.masking import Masker

Fields = dict[str, Any]


@dataclass(frozen=True, slots=True, eq=False)
class Options:
    masker: Masker
    content: bool
    meta: Fields
    """What each run records of where it came from."""

    def covers(self, other: "Options") -> bool:
        """Whether these withhold all that `other` does."""
        return (other.content or not self.content) and self.masker.covers(other.masker)

    def stricter(self, other: "Options") -> "Options":
        """Options that withhold what either does: these, if they are enough."""
        return self if self is other or self.covers(other) else _combined(self, other)


@lru_cache(maxsize=64)
def _combined(one: Options, other: Options) -> Options:
    return Options(one.masker.stricter(other.masker), one.content and other.content, one.meta)
