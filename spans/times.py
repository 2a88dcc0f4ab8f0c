"""Every spelling of a time, as microseconds since the Unix epoch."""

import reprlib
from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

# Each unit's numbers reach from 1973 to the year 5138 without meeting another unit's.
LEAST_MICROS = 10**14
LEAST_NANOS = 10**17


def to_micros(value: object) -> int:
    """Read ISO 8601 text (UTC if it has no zone), or seconds, milli-, micro- or nanoseconds.

    Raises `ValueError` for anything else, such as `01/02/2027`, which has two meanings.
    """
    if type(value) is int and LEAST_MICROS <= value < LEAST_NANOS:
        return value
    if isinstance(value, str):
        value = _parse(value.strip())
    if isinstance(value, datetime):
        return (value.replace(tzinfo=value.tzinfo or UTC) - _EPOCH) // _MICROSECOND
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 10**20:
        if value >= LEAST_NANOS:
            return int(value) // 1000
        return round(value * (1 if value >= LEAST_MICROS else 1000 if value >= 10**11 else 10**6))
    raise ValueError(f"{reprlib.repr(value)} is not a time; write ISO 8601 or a Unix time")


def _parse(text: str) -> object:
    if text.isdecimal() and len(text) > 8:  # eight digits are a date
        return int(text)
    try:
        return datetime.fromisoformat(text.upper().replace("/", "-").removesuffix("UTC").strip())
    except ValueError:
        return float(text) if text.replace(".", "", 1).isdecimal() else text
