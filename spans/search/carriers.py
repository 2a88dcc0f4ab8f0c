"""Building only those spans of a traced run in which a word can first appear.

Once a word is in a history, most later spans carry it, by a reference to a shared value. Times and
references alone tell that such a payload brings nothing new, so it need not be built or searched.
"""

import math
from io import BytesIO
from itertools import chain
from operator import attrgetter

from msgspec import Raw, Struct, json

from tracetui.spans.log.parse import Micros, read_lines
from tracetui.spans.log.run_builder import RunBuilder
from tracetui.spans.model.json_codec import dumps
from tracetui.spans.model.run import Run
from tracetui.spans.model.shared_values import REFERENCE
from tracetui.spans.model.span import ABSENT, FIELDS, Record, Trait
from tracetui.spans.search.hits import OWN_WORK
from tracetui.spans.search.matches import SEARCHED_PAYLOADS
from tracetui.spans.search.prefilter import Needle

_NULL = Raw(b"null")
_SEARCHED = [field for field in FIELDS if field.key in SEARCHED_PAYLOADS]


class _Event(Struct, gc=False, rename=lambda name: name.removeprefix("raw_")):
    """A part of a `Record`, which takes half the time to decode."""

    event: str
    id: str | None = None
    parent: str | None = None
    kind: str | None = None
    start: Micros | None = None
    end: Micros | None = None
    ref: str | None = None
    value: Raw = ABSENT
    join: Raw = ABSENT
    raw_input: Raw = ABSENT
    raw_output: Raw = ABSENT
    raw_interrupt: Raw = ABSENT
    raw_params: Raw = ABSENT
    raw_tools: Raw = ABSENT


class _Moment:
    """A span's start or its end: its time, and the payloads that appear then."""

    def __init__(self, time: str, *, at_start: bool) -> None:
        own = [f for f in _SEARCHED if (Trait.AT_START in f.traits) == at_start]
        self.time = attrgetter(time)
        self.time_and_payloads = attrgetter(time, *[f.attribute for f in own])
        self.other_payloads = attrgetter(*[f.attribute for f in _SEARCHED if f not in own])
        keys = {f.key for f in own}
        self.own_kinds = {kind for kind, work in OWN_WORK.items() if keys.intersection(work)}


_MOMENTS = {"start": _Moment("start", at_start=True), "end": _Moment("end", at_start=False)}
_decode = json.Decoder(_Event).decode


def without_carriers(trace: str, data: bytes, needle: Needle) -> Run | None:
    """A part of the run on the lines in `data`, with the same first appearances as the whole.

    It is good for nothing else. None if it takes the whole run to be sure.
    """
    lines = BytesIO(data).readlines()
    try:
        events = list(map(_decode, lines))
    except (ValueError, RecursionError):
        return None
    holding = {data[low:high] for low, high in needle.lines(data)}
    spread = _Spread(events)
    spread.follow(list(map(holding.__contains__, lines)), list(map(REFERENCE.findall, lines)))
    run = _build(trace, lines, events, spread.telling) if spread.is_sure else None
    return run if run and spread.is_true_of(run) and _stands_alone(run, needle) else None


class _Spread:
    """Follows a word through the events of a run: some bring it in, and others only carry it."""

    def __init__(self, events: list[_Event]) -> None:
        self.telling = {at for at, event in enumerate(events) if event.event == "token"}
        """The places of the events that may make a hit. No line need hold a streamed word."""
        self.is_sure = True
        self._events = events
        self._kinds = {event.id: event.kind for event in events if event.kind in OWN_WORK}
        # For each shared value that may hold the word, a time by which all its lines have appeared.
        self._old_at: dict[bytes, float] = {}
        self._witnesses: list[_Event] = []  # which gave those times

    def follow(self, holds_word: list[bool], references: list[list[bytes]]) -> None:
        """Both have an item for each event."""
        known, followed = self._old_at.keys(), 0
        for at, refs in enumerate(references):
            if holds_word[at] or not known.isdisjoint(refs):
                times = [self._old_at[ref] for ref in refs if ref in known]
                followed += len(times)
                self._add(at, math.inf if holds_word[at] else max(times))
        # Or else a value came after a line that refers to it.
        self.is_sure &= followed == sum(map(known.__contains__, chain.from_iterable(references)))

    def is_true_of(self, run: Run) -> bool:
        """Whether no other event has changed what a witness said."""
        for event in self._witnesses:
            said = _MOMENTS[event.event].time_and_payloads
            if event.id not in run.by_id or said(event) != said(run.by_id[event.id]):
                return False
        return True

    def _add(self, at: int, old_at: float) -> None:
        event = self._events[at]
        if event.ref:
            self.is_sure &= (ref := event.ref.encode()) not in self._old_at
            # Texts that are cut or joined make new lines. A join that ends in a list is of lists.
            may_join_texts = event.join and not bytes(event.join).endswith(b"]]")
            self._old_at[ref] = math.inf if may_join_texts else old_at
        elif (moment := _MOMENTS.get(event.event)) is None:
            self.telling.add(at)
        elif (
            moment.time(event) <= old_at
            or self._kinds.get(event.id) in moment.own_kinds
            or any(moment.other_payloads(event))
        ):
            self.telling.add(at)
            self._witness(event, *moment.time_and_payloads(event))

    def _witness(self, event: _Event, time: int, *payloads: Raw) -> None:
        for ref in REFERENCE.findall(b" ".join(payloads)):
            if time < self._old_at.get(ref, time):
                self._old_at[ref] = time
                self._witnesses.append(event)


def _build(trace: str, lines: list[bytes], events: list[_Event], telling: set[int]) -> Run | None:
    """The spans of the `telling` events and their ancestors, with no other event's payloads."""
    builder = RunBuilder(trace)
    for event in events:
        if event.ref:
            builder.values.add(event.ref, event.value, event.join)
    spans = _with_ancestors([events[at].id for at in telling], events)
    places = [at for at, event in enumerate(events) if event.id in spans]
    records = read_lines([lines[at] for at in places])
    if len(records) != len(places):
        return None
    for at, record in zip(places, records, strict=True):
        builder.add(record if at in telling else _emptied(record))
    builder.settle(whole=True)
    return builder.run


def _emptied(record: Record) -> Record:
    """Null is still a payload: it replaces an earlier one, and hides what was streamed."""
    for field in _SEARCHED:
        if getattr(record, field.attribute):
            setattr(record, field.attribute, _NULL)
    return record


def _with_ancestors(ids: list[str | None], events: list[_Event]) -> set[str]:
    parents = {event.id: event.parent for event in events if event.event == "start"}
    spans: set[str] = set()
    for each in ids:
        while each and each not in spans:
            spans.add(each)
            each = parents.get(each)
    return spans


def _stands_alone(part: Run, needle: Needle) -> bool:
    """The spans that were left out have a say in ties, inherit metadata, and pass errors on."""
    has_ties = len({(span.start, span.end) for span in part.spans}) < len(part.spans)
    return not (has_ties or needle.is_in(dumps([(span.error, span.meta) for span in part.spans])))
