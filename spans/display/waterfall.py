"""Bars as text: those of the waterfall, with its stretch of time and its axis, and of plots."""

import math

from msgspec import Struct

from tracetui.spans.display import units

_LEFT_PART = " ▏▎▍▌▋▊▉█"  # by eighths
_LEAST_MICROS = 10
_SECOND, _MINUTE, _HOUR = 10**6, 60 * 10**6, 3600 * 10**6
_TICK_STEPS = sorted(
    {
        *(digit * 10**power for power in range(7) for digit in (1, 2, 5)),
        *(count * unit for unit in (_SECOND, _MINUTE) for count in (1, 2, 5, 10, 15, 30)),
        *(digit * 10**power * _HOUR for power in range(8) for digit in (1, 2, 5)),
    }
)


class Window(Struct, frozen=True):
    """The times at the waterfall's two edges, in microseconds since the Unix epoch."""

    start: int
    end: int

    @property
    def length(self) -> int:
        return self.end - self.start if self.end > self.start else 1

    def zoomed(self, factor: float, around: int) -> "Window":
        """`factor` times as long, with the time `around` staying where it is."""
        around = min(max(around, self.start), self.end)
        length = max(_LEAST_MICROS, round(self.length * factor))
        start = around - (around - self.start) * length // self.length
        return Window(start, start + length)

    def panned(self, share: float) -> "Window":
        shift = round(self.length * share)
        return Window(self.start + shift, self.end + shift)

    def within(self, whole: "Window") -> "Window":
        """Moved, and shortened if need be, to lie inside `whole`."""
        length = min(self.length, whole.length)
        start = max(whole.start, min(self.start, whole.end - length))
        return Window(start, start + length)


def bar(start: int, end: int, window: Window, width: int) -> tuple[int, str]:
    """The first cell of a span's bar, and its glyphs. One outside the window is an arrow."""
    if end < window.start:
        return 0, "‹"
    if start > window.end:
        return width - 1, "›"
    # With no `min` or `max`, which took a third of the time: `show` draws 100,000 of these.
    eighths, length = 8 * width, window.length
    low = (start - window.start) * eighths // length if start > window.start else 0
    low = low if low < eighths else eighths - 1
    high = round((end - window.start) * eighths / length) if end <= window.end else eighths
    high = high if high > low else low + 1
    cell, inset = divmod(low, 8)
    if high <= 8 * (cell + 1):
        return cell, _sliver(inset, high - low)
    # Unicode has eighths that hang on a cell's left side, but only two for its right.
    head = "█" if inset < 3 else "▐" if inset < 6 else "▕"
    return cell, head + _blocks(high - 8 * (cell + 1))


def share_bar(share: float, cells: int) -> str:
    """A share between 0 and 1, padded to `cells`. Nothing above 0 vanishes."""
    return _blocks(max(round(share * cells * 8), share > 0)).ljust(cells)


def _blocks(eighths: int) -> str:
    whole, rest = divmod(eighths, 8)
    return "█" * whole + _LEFT_PART[rest].strip()


def _sliver(inset: int, eighths: int) -> str:
    if inset < 3:
        return _LEFT_PART[eighths]
    return "▐" if eighths > 2 else "▕"


def axis(window: Window, origin: int, width: int) -> str:
    """`width` cells of round times since `origin`, each label just after its tick."""
    low, high = window.start - origin, window.start + window.length - origin
    for step in _TICK_STEPS:
        room = step * width / window.length
        if room > 8:
            ticks = range(math.ceil(low / step) * step, high, step)
            labels = [f"▏{_label(tick, step)}" for tick in ticks]
            if all(len(label) < room - 1 for label in labels):
                break
    else:
        return " " * width
    text = ""
    for tick, label in zip(ticks, labels, strict=True):
        cell = (tick - low) * width // window.length
        if cell + len(label) <= width:
            text = text.ljust(cell) + label
    return text.ljust(width)


def _label(micros: int, step: int) -> str:
    """As many digits as tell one tick from the next."""
    if not micros:
        return "0"
    if micros >= _MINUTE and step >= (_MINUTE if micros >= _HOUR else _SECOND):
        return units.duration(micros).removesuffix("00s").removesuffix("00m")
    power, unit = (6, "s") if micros >= _SECOND else (3, "ms") if micros >= 1000 else (0, "µs")
    whole, rest = divmod(micros, 10**power)
    return f"{whole}.{rest:0{power}}".rstrip("0").rstrip(".") + unit
