"""What model calls used: tokens, and dollars."""

from collections.abc import Iterable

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
        pairs = zip(astuple(self), astuple(other), strict=True)
        return Usage(*[a if b is None else b if a is None else a + b for a, b in pairs])


def total_usage(counts: Iterable[Usage | None]) -> Usage | None:
    """The sum of those that are known; None if none is. Quicker than `+` over many."""
    known = [usage for usage in counts if usage is not None]
    if len(known) < 2:
        return known[0] if known else None
    read, written, *details = zip(*map(astuple, known), strict=True)
    return Usage(sum(read), sum(written), *map(_sum_known, details))


def _sum_known(counts: tuple[int | None, ...]) -> int | None:
    return sum(filter(None, counts)) if counts.count(None) < len(counts) else None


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
        digits = 2 if self.dollars >= 1 else 4 if self.dollars >= 0.001 else 6
        return f"{'≥' if self.unknown else '~'}${self.dollars:.{digits}f}"
