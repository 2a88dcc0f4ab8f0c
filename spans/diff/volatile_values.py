"""What differs between any two runs, and means nothing: made-up ids and readings of the clock."""

import re
from datetime import UTC, datetime
from itertools import zip_longest
from typing import Any

from msgspec import Struct

from tracetui.spans.model.ids import UUID
from tracetui.spans.model.run import Run
from tracetui.spans.model.timestamps import LEAST_MICROS, to_micros

_STAMP_KEY = re.compile(r"(?:created|updated|modified|generated)(?:_?at)?|time_?stamp|ts", re.I)
_MADE_UP = re.compile(
    f"{UUID}"
    r"|\b(?:call|toolu|chatcmpl|msg|resp|req|run|fc|rs)[_-](?:[a-z0-9]{1,4}_)?"
    r"(?:[a-z0-9]{20,}|(?=[a-z]*\d)[a-z0-9]{12,})\b"
    r"|0x[0-9a-f]{6,}>"  # the address in a repr
    r"|(?P<secret>\[secret:[0-9a-f]+\])"
    r"|(?P<time>\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?)",
    re.IGNORECASE,
)
WORD = re.compile(r"\S+(?: \d\d:\d\d\S*)*\s*|\s+")  # a date and its time are one
_MARGIN = 120  # seconds
_ZONE_STEP, _FURTHEST_ZONE = 15 * 60, 14 * 3600


class Noise(Struct, frozen=True):
    """Blanks what is noise in the values of one run."""

    first: float
    last: float
    """Seconds since the epoch. A time between the two is taken for a reading of the clock."""
    same_process: bool
    """Whether one process wrote both runs. A secret's label differs from one to the next."""

    @classmethod
    def of(cls, run: Run, other: Run) -> "Noise":
        same_process = run.writer is not None and run.writer == other.writer
        return cls(run.start / 1e6 - _MARGIN, run.last_event / 1e6 + _MARGIN, same_process)

    def blank(self, value: Any) -> Any:
        if type(value) is str:
            return _MADE_UP.sub(self._blank, value)
        if type(value) in (int, float) and 1e9 < value < 1e20:
            seconds = (value / unit for unit in (1, 1e3, 1e6, 1e9))
            return "\0" if any(self.first <= each <= self.last for each in seconds) else value
        return value

    def _blank(self, match: re.Match[str]) -> str:
        if match["secret"] and self.same_process:
            return match[0]
        if not match["time"]:
            return "\0"
        try:
            time = datetime.fromisoformat(match["time"]).replace(tzinfo=UTC).timestamp()
        except ValueError:
            return match[0]
        ahead = time - self.first
        # The hours that a time zone adds stay, since a wrong zone is a real difference.
        zone = ahead // _ZONE_STEP if self.last - self.first < _ZONE_STEP else 0
        near = 0 <= ahead - zone * _ZONE_STEP <= self.last - self.first
        return f"\0{zone}" if near and abs(ahead) <= _FURTHEST_ZONE + _ZONE_STEP else match[0]


def only_noise(old: Any, new: Any, old_noise: Noise, new_noise: Noise) -> bool:
    if type(old) is not str:
        return bool(old_noise.blank(old) == new_noise.blank(new))
    # Word by word, because most texts that differ show it within a few.
    olds, news = (map(re.Match.group, WORD.finditer(text)) for text in (old, new))
    pairs = zip_longest(olds, news, fillvalue="")
    return all(a == b or old_noise.blank(a) == new_noise.blank(b) for a, b in pairs)


def are_stamps(key: str, *values: Any) -> bool:
    """Whether they are times under a key such as `created_at`. `created: true` is data."""
    if not _STAMP_KEY.fullmatch(key):
        return False
    try:
        return all(to_micros(value) >= LEAST_MICROS for value in values)
    except ValueError:
        return False
