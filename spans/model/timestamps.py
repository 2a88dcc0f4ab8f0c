"""Every spelling of a time, as microseconds since the Unix epoch."""

import contextlib
import reprlib
import time
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

# Each unit's numbers reach from 1973 to the year 5138 without meeting another unit's.
LEAST_MICROS = 10**14
LEAST_NANOS = 10**17


def now() -> int:
    """Microseconds since the Unix epoch."""
    return time.time_ns() // 1000


def to_micros(value: object) -> int:
    """Read ISO 8601 text (UTC if it has no zone), or seconds, milli-, micro- or nanoseconds.

    Raises `ValueError` for anything else, such as `01/02/2027`, which has two meanings.
    """
    if type(value) is int and LEAST_MICROS <= value < LEAST_NANOS:
        return value
    if isinstance(value, str):
        value = _parse(value.strip())
    if isinstance(value, datetime):
        micros = (value.replace(tzinfo=value.tzinfo or UTC) - _EPOCH) // _MICROSECOND
        return min(max(0, micros), LEAST_NANOS - 1)  # the years 1 and 9999 stand for "never"
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 10**20:
        return _by_size(value)
    raise ValueError(f"{reprlib.repr(value)} is not a time; write ISO 8601 or a Unix time")


def _by_size(number: float) -> int:
    if number >= LEAST_NANOS:
        return int(number) // 1000
    return round(number * (1 if number >= LEAST_MICROS else 1000 if number >= 10**11 else 10**6))


def latest_of(times: list[Any]) -> int:
    """The latest of `times`, in microseconds. Those in one unit are compared as they are."""
    if len(times) == 1:
        return to_micros(times[0])
    try:
        times.sort()
        if isinstance(last := times[-1], datetime) or last <= 2 * times[0]:
            return to_micros(last)
    except TypeError:  # dates among numbers
        pass
    return max(map(to_micros, times))


def unmistakable(micros: int | None) -> int | datetime | None:
    """`micros` in a form that reads back the same: before 1973, the number would be seconds."""
    if isinstance(micros, int) and micros < LEAST_MICROS:
        return _EPOCH + micros * _MICROSECOND
    return micros


def _parse(text: str) -> object:
    if text.isdecimal() and len(text) > 8:  # eight digits are a date
        return int(text)
    iso = text.upper().partition("[")[0].replace("/", "-").removesuffix("UTC").strip()
    with contextlib.suppress(ValueError):  # first, so that nanoseconds round as in the index
        return msgspec.convert(iso, datetime)
    with contextlib.suppress(ValueError):
        return datetime.fromisoformat(iso)
    with contextlib.suppress(ValueError):
        return float(text)
    from email.utils import parsedate_to_datetime

    with contextlib.suppress(ValueError, OverflowError):
        if (date := parsedate_to_datetime(text)).tzinfo:  # it drops a zone that it does not know
            return date
    return text
