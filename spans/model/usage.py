"""What a model call used."""

from msgspec import Struct


class Usage(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """Token counts. `input` includes `cached`, and `output` includes `reasoning`."""

    input: int
    output: int
    cached: int | None = None
    reasoning: int | None = None

    @property
    def total(self) -> int:
        return self.input + self.output

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input + other.input,
            self.output + other.output,
            sum_known((self.cached, other.cached)),
            sum_known((self.reasoning, other.reasoning)),
        )


def sum_known(counts: tuple[int | None, ...]) -> int | None:
    """The sum of those that are known; None if none is."""
    return sum(filter(None, counts)) if counts.count(None) < len(counts) else None
