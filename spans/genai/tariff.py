"""What one model costs at one provider and tier, as plain numbers that price a call quickly."""

from bisect import bisect_right

from msgspec import Struct
from msgspec.structs import astuple

from tracetui.spans.model.usage import Usage

DAY = 86_400_000_000


class Rates(Struct, frozen=True, array_like=True):
    above: int
    """They hold for a call with more input tokens than this."""
    per_call: float
    per_count: tuple[float, ...]
    """Dollars for each field of `Usage`. A detail's rate is on top of that of its total."""


class Tariff(Struct, frozen=True, array_like=True):
    dates: list[int]
    """When each price took effect, in microseconds since the epoch. The first is 0."""
    hours: list[int]
    """The microseconds into a UTC day at which the price changes. The first is 0."""
    rates: list[list[list[Rates]]]
    """By date and by hour, with the rates for the longest input first."""

    def price(self, usage: Usage, time: int) -> float:
        by_hour = self.rates[bisect_right(self.dates, time, 1) - 1]
        for rates in by_hour[bisect_right(self.hours, time % DAY) - 1]:
            if usage.input > rates.above:
                break
        dollars = rates.per_call
        for count, rate in zip(astuple(usage), rates.per_count):  # noqa: B905 (`strict` is slow)
            if count:
                dollars += count * rate
        return dollars
