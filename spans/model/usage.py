"""What model calls used: tokens, and dollars."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple


class Usage(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """Token counts. `input` and `output` include the details, which are None where unknown."""

    input: int
    output: int
    cached: int | None = None
    reasoning: int | None = None
    cache_write: int | None = None
    cache_write_1h: int | None = None
    """Those of `cache_write` that are kept for an hour."""
    input_audio: int | None = None
    cached_audio: int | None = None
    """Those that are in both `cached` and `input_audio`."""
    output_audio: int | None = None
    output_image: int | None = None
    web_searches: int | None = None
    """Searches that the provider ran itself, as are `file_searches`. Not tokens."""
    file_searches: int | None = None

    @property
    def total(self) -> int:
        return self.input + self.output

    def __add__(self, other: "Usage") -> "Usage":
        details, more = astuple(self)[2:], astuple(other)[2:]
        if details == _NO_DETAILS:
            details = more
        elif more != _NO_DETAILS:
            pairs = zip(details, more, strict=True)
            details = tuple([a if b is None else b if a is None else a + b for a, b in pairs])
        return Usage(self.input + other.input, self.output + other.output, *details)


_NO_DETAILS = astuple(Usage(0, 0))[2:]


def total_usage(counts: Iterable[Usage | None]) -> Usage | None:
    """The sum of those that are known; None if none is. Quicker than `+` over many."""
    known = [usage for usage in counts if usage is not None]
    if len(known) < 2:
        return known[0] if known else None
    unknown = (None,) * len(known)
    columns = zip(*map(astuple, known), strict=True)
    sums: list[Any] = [None if each == unknown else sum(filter(None, each)) for each in columns]
    return Usage(*sums)


class Cost(Struct, frozen=True, gc=False):
    """US dollars for the calls that could be priced, and how many could not."""

    dollars: float = 0.0
    priced: int = 0
    unknown: int = 0

    @classmethod
    def of(cls, dollars: float | None) -> "Cost":
        """Of one call, whose price may be unknown."""
        return cls(unknown=1) if dollars is None else cls(dollars, priced=1)

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.dollars + other.dollars, self.priced + other.priced, self.unknown + other.unknown
        )

    def __str__(self) -> str:
        """`~$0.0042`; `≥$0.0042` if some calls are unknown, `$?` if all are, empty with no call."""
        if not self.priced:
            return "$?" if self.unknown else ""
        if not self.dollars and not self.unknown:
            return "$0"
        if self.dollars < 0.000001 and not self.unknown:
            return "<$0.000001"
        digits = 2 if self.dollars >= 1 else 4 if self.dollars >= 0.001 else 6
        return f"{'≥' if self.unknown else '~'}${self.dollars:.{digits}f}"
