"""Whether a run needs masking at all. Most do not, as the tracer has masked them already."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from typing import Any, TypeVar

from tracetui.spans.exporters.masked_span import BulkMask, SpanFields, masked, plain_line
from tracetui.spans.log import Log
from tracetui.spans.log.parse import PADDING
from tracetui.spans.log.run_reader import read_run
from tracetui.spans.model.json_codec import loads
from tracetui.spans.model.run import Run
from tracetui.spans.model.shared_values import Values
from tracetui.spans.model.span import Span

Item = TypeVar("Item")

_SHOWN = re.compile(rb'\{(?:"v":\d+,)?"event":"(?:start|token|end)"')
"""The lines whose text is all in their span."""
_NO_TEXT = ("v", "event", "time", "ref", "writer")
_LONGEST_NAME = 100
_GROUP = 256
"""How many lines or spans a mask is asked about at once."""


def masked_lines(log: Log, run: Run, spans: list[Span], mask: BulkMask) -> Iterator[SpanFields]:
    """`masked` of the `plain_line` of each of `spans`, which are the run's."""
    if _is_clear(log, run.trace, mask):
        yield from map(plain_line, spans)
        return
    for shares_values, alike in groupby(spans, _shares_values):
        if shares_values:  # a call remembers a history, which `may_change` would read each time
            yield from (masked(plain_line(span), mask) for span in alike)
            continue
        for lines in _in_groups(map(plain_line, alike)):
            yield from (masked(line, mask) for line in lines) if mask.may_change(lines) else lines


def needs_no_mask(log: Log, trace: str, mask: BulkMask) -> bool:
    """Spans show a secret that lies across lines; lines, one that was overwritten or never used."""
    if _is_clear(log, trace, mask):
        return True
    run = read_run(log.index, trace)
    if run.writer is None and not any(map(_shares_values, run.spans)):  # no line is passed on
        groups = _in_groups(chain(map(_whole_texts, run.spans), [{"asked": run.asked}]))
        return all(_are_unchanged(group, mask) for group in groups if mask.may_change(group))
    lines = log.index.lines_of(trace)
    unshown = (line for line in lines if not _SHOWN.match(line) or b'"asked"' in line)
    return _are_unchanged(chain(map(_whole_texts, run.spans), map(_line_texts, unshown)), mask)


def _are_unchanged(texts: Iterable[SpanFields], mask: BulkMask) -> bool:
    return all(masked(each, mask) == each for each in texts)


def _is_clear(log: Log, trace: str, mask: BulkMask) -> bool:
    """As `needs_no_mask`, far quicker, but false in any doubt and for other tools' runs."""
    entry = log.index.entry(trace)
    if not entry.has_writer:
        return False
    histories: set[str] = set()
    for lines in _in_groups(log.index.lines_of(trace)):
        try:
            events = list(map(loads, lines))
            if not _stand_alone(events, histories) or mask.may_change(events):
                return False
        except (ValueError, LookupError, TypeError, RecursionError):  # not as the tracer writes
            return False
    if not entry.has_tokens:
        return True
    return not mask.may_change(list(_streams(read_run(log.index, trace).spans)))


def _shares_values(span: Span) -> bool:
    return span.values is not Values.NONE


def _in_groups(items: Iterator[Item]) -> Iterator[list[Item]]:
    while group := list(islice(items, _GROUP)):
        yield group


def _stand_alone(events: Iterable[Any], histories: set[str]) -> bool:
    """Whether no shared value among them can make a secret together with another line.

    Two texts can, or an option and its argument. Lists of objects cannot, and join `histories`.
    """
    for event in events:
        if event["event"] != "value":
            continue
        parts = event["join"] if "join" in event else [event["value"]]
        if all(_are_objects(part) or _is_slice(part, histories) for part in parts):
            histories.add(event["ref"])
        elif "join" in event or (type(parts[0]) is str and len(parts[0]) < _LONGEST_NAME):
            return False
    return True


def _are_objects(part: Any) -> bool:
    return type(part) is list and {dict}.issuperset(map(type, part))


def _is_slice(part: Any, histories: set[str]) -> bool:
    return type(part) is dict and part.get("@") in histories


def _streams(spans: Iterable[Span]) -> Iterator[str]:
    for span in spans:
        if span.tokens:
            yield from map(span.streamed_part, {token.part for token in span.tokens})


def _whole_texts(span: Span) -> SpanFields:
    return plain_line(span) | {f"stream {at}": text for at, text in enumerate(_streams([span]))}


def _line_texts(line: bytes) -> SpanFields:
    line = line.strip(PADDING)
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(fields := loads(line), dict):
            return {key: item for key, item in fields.items() if key not in _NO_TEXT}
    return {"text": line.decode(errors="replace")}
