"""Where the time went, in one run or thousands: `measure` each, and add them to `Stats`."""

from tracetui.spans.stats.measured import Measured, measure
from tracetui.spans.stats.totals import Stats, Step

__all__ = ["Measured", "Stats", "Step", "measure"]
