"""What differs between any two runs, and means nothing: made-up ids and readings of the clock."""

import re
from datetime import UTC, datetime
from itertools import zip_longest
from typing import Any

from msgspec import Struct

from tracetui.spans.model.run import Run

_STAMP_KEY = re.compile(r"(?:created|updated|modified|generated)(?:_?at)?|time_?stamp|ts", re.I)
_MADE_UP = re.compile(
    r"[0-9a-f]{8}-(?:[0-9a-f]{4}-){3}[0-9a-f]{12}"
    # With no dashes, only its version and variant tell a UUID from a hash or an address.
    r"|(?<![0-9a-f])[0-9a-f]{12}[1467][0-9a-f]{3}[89ab][0-9a-f]{15}(?![0-9a-f])"
    r"|\b(?:call|toolu|chatcmpl|msg|resp|req|run|fc|rs)[_-](?=[\w-]*\d)[\w-]{12,}"
    r"|0x[0-9a-f]{6,}>"  # the address in a repr
    r"|\[secret:[0-9a-f]+\]"  # its key is new in every process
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

    @classmethod
    def of(cls, run: Run) -> "Noise":
        return cls(run.start / 1e6 - _MARGIN, run.last_event / 1e6 + _MARGIN)

    def blank(self, value: Any) -> Any:
        if type(value) is str:
            return _MADE_UP.sub(self._blank, value)
        if type(value) in (int, float) and 1e9 < value < 1e20:
            seconds = (value / unit for unit in (1, 1e3, 1e6, 1e9))
            return "\0" if any(self.first <= each <= self.last for each in seconds) else value
        return value

    def _blank(self, match: re.Match[str]) -> str:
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


def is_stamp(key: str) -> bool:
    return _STAMP_KEY.fullmatch(key) is not None
