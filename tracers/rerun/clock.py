"""Whether a time in a text is a reading of the clock."""

import re
import time
from datetime import UTC, datetime
from typing import NamedTuple

from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span
from tracetui.tracers.recorder import launch

_SLACK = 2.0  # seconds; the system tells a process's start only roughly
_DAY = 86_400


class Present(NamedTuple):
    """The time in which a program may have read its clock, in seconds since the epoch."""

    first: float
    last: float
    utc_offset: int

    @classmethod
    def now(cls) -> "Present":
        return cls(
            launch.started(launch.this_launch()["id"]), time.time(), time.localtime().tm_gmtoff
        )

    @classmethod
    def of(cls, span: Span, run: Run) -> "Present":
        """What it was when `span` began."""
        first = launch.started(str(run.root.launch))
        return cls(first, span.start / 1e6, run.root.utc_offset or 0)

    def holds(self, text: str) -> bool:
        try:
            starts, precision = self._meanings(text)
        except ValueError:
            return False
        low, high = self.first - precision - _SLACK, self.last + _SLACK
        return any(low <= start <= high for start in starts)

    def _meanings(self, text: str) -> tuple[list[float], int]:
        """The moments at which `text` may begin, and for how many seconds it stays true."""
        if re.fullmatch(r"[\d.]+", text):
            return [float(text) / 1000 ** ((len(text.partition(".")[0]) - 10) // 3)], 1
        if text[0].isdigit():
            moment = datetime.fromisoformat(text)
            precision = _DAY if len(text) == 10 else 1 if text[16:17] == ":" else 60
        else:
            month, day, year = text.replace(",", "").split()[-3:]
            moment, precision = datetime.strptime(f"{month[:3]} {day} {year}", "%b %d %Y"), _DAY
        if moment.tzinfo:
            return [moment.timestamp()], precision
        in_utc = moment.replace(tzinfo=UTC).timestamp()
        return [in_utc, in_utc - self.utc_offset], precision
