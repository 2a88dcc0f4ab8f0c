"""Runs as a conversation in plain text."""

from collections.abc import Iterator

from tracetui.spans.display.text import fit, width, wrap
from tracetui.spans.findings import check
from tracetui.spans.log import Log
from tracetui.spans.model.ids import short_id
from tracetui.spans.views.transcript import Entry, History, transcript
from tracetui.spans.views.transcript.entries import LABEL_CELLS, LOOKS, indent_of

_NARROWEST = 20


def transcript_lines(log: Log, traces: list[str], columns: int) -> Iterator[list[str]]:
    """The lines of each run. Those of a thread come together, as one conversation."""
    threads: dict[object, list[str]] = {}
    for trace in traces:
        threads.setdefault(log.summary(trace).thread or (trace,), []).append(trace)
    for thread in threads.values():
        history = History()
        for run in map(log.run, thread):
            entries = transcript(run, check(run), history)
            yield [line for entry in entries for line in _lines(entry, columns)]


def _lines(entry: Entry, columns: int) -> list[str]:
    if entry.kind == "run":
        return [fit(entry.text, columns)]
    look = LOOKS[entry.kind]
    margin = (" " * indent_of(entry) + entry.label.ljust(LABEL_CELLS)) + look.mark
    room = max(_NARROWEST, columns - width(margin))
    text = entry.lead + entry.text.strip("\n")
    lines = wrap(text[: 2 * room * (look.lines + 2)] if look.lines else text, room)
    if 0 < look.lines < len(lines) - 1:
        lines[look.lines :] = [f"… more in --span {short_id(entry.span)}"]
    return [margin + lines[0], *[" " * width(margin) + line for line in lines[1:]]]
