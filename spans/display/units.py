"""How times, counts, sizes and statuses are written, the same in every view."""

import time

from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span, Status

_LAST_SECOND = 32_500_000_000  # Windows knows no local time after the year 3000

STATUS_GLYPHS: dict[Status, str] = {
    "running": "●",
    "ok": "✓",
    "error": "✗",
    "interrupted": "‖",
    "cancelled": "○",
    "unfinished": "?",
}


def duration(micros: float) -> str:
    """At most six characters below 100 hours: `840µs`, `32ms`, `4.06s`, `2m05s`, `3h20m`."""
    if micros < 0:
        return "-" + duration(-micros)
    if micros < 999.5:
        return f"{micros:.0f}µs"
    if micros < 9_950:
        return f"{micros / 1e3:.1f}ms"
    if micros < 999_500:
        return f"{micros / 1e3:.0f}ms"
    if micros < 59_950_000:
        return f"{micros / 1e6:.{2 if micros < 9_995_000 else 1}f}s"
    minutes, seconds = divmod(round(micros / 1e6), 60)
    return f"{minutes}m{seconds:02}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m"


def elapsed(run: Run, span: Span) -> str:
    """A span's time. If it stopped with no end: `≥4.06s`, or `?` where no later line tells."""
    if span.end is not None:
        return duration(span.end - span.start)
    return time_taken(run.duration_of(span), span.is_cut_short)


def run_elapsed(run: Run) -> str:
    """As `elapsed`, of a whole run."""
    return time_taken(run.elapsed, run.end is None and run.status != "running")


def time_taken(micros: int | None, is_cut_short: bool) -> str:
    """`is_cut_short` if `micros` is only a lower bound."""
    if not is_cut_short:
        return duration(micros or 0)
    return f"≥{duration(micros)}" if micros else "?"


def count(number: float) -> str:
    """At most five characters: `412`, `12.3k`, `1.2M`."""
    if number < 10_000:
        return f"{number:.0f}"
    value, unit = (number / 1e3, "k") if number < 999_500 else (number / 1e6, "M")
    return f"{value:.{1 if value < 99.95 else 0}f}{unit}"


def size(length: int) -> str:
    """A number of bytes: `512 B`, `1.4 kB`, `20.0 MB`."""
    if length < 1000:
        return f"{length} B"
    return f"{length / 1e3:.1f} kB" if length < 999_950 else f"{length / 1e6:.1f} MB"


def clock(micros: int, *, date: bool = False) -> str:
    """Local time: `14:52:40`, or `2027-01-02 14:52:40`."""
    local = time.localtime(min(micros / 1e6, _LAST_SECOND))
    return time.strftime("%Y-%m-%d %H:%M:%S" if date else "%H:%M:%S", local)


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")
