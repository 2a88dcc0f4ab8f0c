"""What a step has done over and over since it last got anywhere, as one that polls does."""

import re
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import TypeVar

from msgspec import Struct

from tracetui.spans.analysis.polling import is_waiting
from tracetui.spans.analysis.related_spans import latest_under
from tracetui.spans.model.span import PROGRESS_KINDS, LogRecord, Span

T = TypeVar("T")

_FEWEST = 3
_LONGEST_ROUND = 8
_FIGURES = re.compile(r"\d+")


class Repeats(Struct, frozen=True):
    """Each list is one call, or one log record, with all its repeats in order of time."""

    calls: Sequence[list[Span]] = ()
    records: Sequence[list[LogRecord]] = ()

    def __bool__(self) -> bool:
        return bool(self.calls or self.records)

    @property
    def since(self) -> int:
        starts = [calls[0].start for calls in self.calls]
        return min(starts + [records[0].time for records in self.records])


def repeats_of(step: Span) -> Repeats:
    """The calls that `step` ends with, if they repeat; else the log records after its last call."""
    if calls := _last_rounds(_since_progress(step), attrgetter("name")):
        return Repeats() if any(map(_is_a_batch, calls)) else Repeats(calls=calls)
    after = max([child.last_heard for child in step.children], default=step.start)
    records = [record for record in reversed(step.logs or ()) if record.time >= after]
    return Repeats(records=_last_rounds(records, _wording))


def is_progress(span: Span) -> bool:
    """Whether it is a step of an agent's own, which is never taken for a poll."""
    return span.kind in PROGRESS_KINDS or span.call_id is not None


def _since_progress(step: Span) -> Iterable[Span]:
    for child in reversed(step.children):
        if is_progress(child) or (child.children and any(map(is_progress, latest_under(child)))):
            return
        yield child


def _last_rounds(latest_first: Iterable[T], key: Callable[[T], str]) -> list[list[T]]:
    """By key, the items after the last that came only once. Empty unless one came often."""
    keys: dict[str, int] = {}
    items = []
    for item in latest_first:
        if (name := key(item)) not in keys and len(keys) == _LONGEST_ROUND:
            break
        keys[name] = keys.get(name, 0) + 1
        items.append((name, item))
    alike: dict[str, list[T]] = {}
    for name, item in items:
        if keys[name] == 1:
            break
        alike.setdefault(name, []).append(item)
    rounds = [each[::-1] for each in reversed(alike.values())]
    return rounds if any(len(each) >= _FEWEST for each in rounds) else []


def _is_a_batch(calls: list[Span]) -> bool:
    """Whether each call is given something new, and nothing says that it waits."""
    ended = [call for call in calls[-_FEWEST - 1 :] if call.end is not None]
    if len(ended) < 2 or any(call.input == ended[-1].input for call in ended[:-1]):
        return False
    result = ended[-1].output
    return result is not False and not is_waiting(ended[-1].name, result)


def _wording(record: LogRecord) -> str:
    """A count of attempts or of seconds makes no record new."""
    return _FIGURES.sub("0", (record.text or record.logger or "")[:200])
