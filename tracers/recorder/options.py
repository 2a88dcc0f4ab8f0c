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
    capture: bool
    """Whether to record what libraries do outside any framework: SDK calls, requests, logs."""
    meta: Fields
    """What each run records of where it came from."""
    keep_vectors: bool = False

    def covers(self, other: "Options") -> bool:
        """Whether these withhold all that `other` does."""
        records_more = (self.content and not other.content) or (self.capture and not other.capture)
        records_more |= self.keep_vectors and not other.keep_vectors
        return not records_more and self.masker.covers(other.masker)

    def stricter(self, other: "Options") -> "Options":
        """Options that withhold what either does: these, if they are enough."""
        return self if self is other or self.covers(other) else _combined(self, other)


@lru_cache(maxsize=64)
def _combined(one: Options, other: Options) -> Options:
    masker = one.masker.stricter(other.masker)
    content, capture = one.content and other.content, one.capture and other.capture
    return Options(masker, content, capture, one.meta, one.keep_vectors and other.keep_vectors)
