"""Where the time went, in one run or thousands: `measure` each, and add them to `Stats`."""

from tracetui.spans.stats.aggregate import Stats, Step
from tracetui.spans.stats.per_run import Measured, measure

__all__ = ["Measured", "Stats", "Step", "measure"]
