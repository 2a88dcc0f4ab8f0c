"""Building only those spans of a traced run in which a word can first appear.

Once a word is in a history, most later spans carry it, by a reference to a shared value. Times and
references alone tell that such a payload brings nothing new, so it need not be built or searched.
"""

import math
from io import BytesIO
from itertools import chain
from operator import attrgetter

from msgspec import Raw

from tracetui.spans.log.parse import read_lines
from tracetui.spans.log.run_builder import RunBuilder
from tracetui.spans.model.json_codec import dumps
from tracetui.spans.model.run import Run
from tracetui.spans.model.shared_values import REFERENCE
from tracetui.spans.model.span import FIELDS, Record, Trait
from tracetui.spans.search.hits import OWN_WORK
from tracetui.spans.search.matches import SEARCHED_PAYLOADS, joins_text
from tracetui.spans.search.prefilter import Needle

_NULL = Raw(b"null")


class _Moment:
    """A span's start or its end: the key of its time, and the payloads that appear then."""

    def __init__(self, time: str, *, at_start: bool) -> None:
        fields = [f for f in FIELDS if f.key in SEARCHED_PAYLOADS]
        own = [f for f in fields if (Trait.AT_START in f.traits) == at_start]
        self.payloads = [f.attribute for f in own]
        self.time = attrgetter(time)
        self.facts = attrgetter(time, *self.payloads)
        self.other_payloads = attrgetter(*[f.attribute for f in fields if f not in own])
        self.own_kinds = {kind for kind in OWN_WORK for f in own if f.key in OWN_WORK[kind]}


_MOMENTS: dict[str | None, _Moment] = {
    "start": _Moment("start", at_start=True),
    "end": _Moment("end", at_start=False),
}


def without_carriers(trace: str, data: bytes, needle: Needle) -> Run | None:
    """A part of the run on the lines in `data`, with the same first appearances as the whole.

    It is good for nothing else. None if it takes the whole run to be sure.
    """
    lines = BytesIO(data).readlines()
    records = read_lines(lines)
    if len(records) != len(lines):
        return None
    spread = _Spread(records, needle)
    holding = {data[low:high] for low, high in needle.lines(data)}
    spread.follow(list(map(holding.__contains__, lines)), list(map(REFERENCE.findall, lines)))
    if not spread.is_sure:
        return None
    builder, kept = RunBuilder(trace), _with_ancestors(spread.spans, records)
    for record in [record for record in records if record.ref or record.id in kept]:
        builder.add(record)
    builder.settle(whole=True)
    return builder.run if spread.is_true_of(builder.run) else None


class _Spread:
    """Follows a word through a run's records, and empties the payloads that only carry it."""

    def __init__(self, records: list[Record], needle: Needle) -> None:
        self.spans = {record.id for record in records if record.event == "token"}
        """Those that may be hits. No line need hold a word that was streamed."""
        self.is_sure = True
        self._records, self._needle = records, needle
        self._kinds = {record.id: record.kind for record in records if record.kind in OWN_WORK}
        # For each shared value that may hold the word, a time by which all its lines have appeared.
        self._old_at: dict[bytes, float] = {}
        self._witnesses: list[tuple[Record, _Moment]] = []  # which gave those times

    def follow(self, holds_word: list[bool], references: list[list[bytes]]) -> None:
        """Both have an item for each record."""
        old_at, followed = self._old_at, 0
        for record, holds, refs in zip(self._records, holds_word, references, strict=True):
            if holds or not old_at.keys().isdisjoint(refs):
                times = [old_at[ref] for ref in refs if ref in old_at]
                followed += len(times)
                self._add(record, math.inf if holds else max(times))
        # Or else a value came after a line that refers to it.
        self.is_sure &= followed == sum(map(old_at.__contains__, chain.from_iterable(references)))

    def is_true_of(self, run: Run) -> bool:
        """Whether no other event has changed a witness, and no missing span could break a tie."""
        return len({(span.start, span.end) for span in run.spans}) == len(run.spans) and all(
            moment.facts(record) == moment.facts(run.by_id[record.id or ""])
            for record, moment in self._witnesses
        )

    def _add(self, record: Record, old_at: float) -> None:
        if record.ref:
            self.is_sure &= (ref := record.ref.encode()) not in self._old_at
            self._old_at[ref] = math.inf if record.join and joins_text(record.join) else old_at
        elif (moment := _MOMENTS.get(record.event)) and self._only_carries(record, moment, old_at):
            for payload in moment.payloads:
                if getattr(record, payload):
                    setattr(record, payload, _NULL)
        else:
            self._keep(record, moment)

    def _only_carries(self, record: Record, moment: _Moment, old_at: float) -> bool:
        return (
            moment.time(record) > old_at
            and self._kinds.get(record.id) not in moment.own_kinds
            and not any(moment.other_payloads(record))
        )

    def _keep(self, record: Record, moment: _Moment | None) -> None:
        self.spans.add(record.id)
        # Whether an error is a hit depends on the spans around it, and metadata is inherited.
        if (record.error or record.meta) and self._needle.is_in(dumps([record.error, record.meta])):
            self.is_sure = False
        if moment:
            time, *payloads = moment.facts(record)
            for ref in REFERENCE.findall(b" ".join(payloads)):
                if time < self._old_at.get(ref, time):
                    self._old_at[ref] = time
                    self._witnesses.append((record, moment))


def _with_ancestors(ids: set[str | None], records: list[Record]) -> set[str | None]:
    parents = {record.id: record.parent for record in records if record.event == "start"}
    kept: set[str | None] = set()
    for each in ids:
        while each and each not in kept:
            kept.add(each)
            each = parents.get(each)
    return kept
