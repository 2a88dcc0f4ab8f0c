"""`export --send`: a log's runs to an endpoint, once or as they grow, and how that went."""

import signal
import time
from collections.abc import Callable, Sequence

from tracetui.cli.otlp.sender import Sender
from tracetui.cli.output import warn
from tracetui.spans.display.units import plural
from tracetui.spans.exporters.follow import Follower
from tracetui.spans.exporters.masked_span import Mask
from tracetui.spans.exporters.otlp import OtelSpan, batches, otel_spans
from tracetui.spans.log import Log
from tracetui.spans.model.ids import short_id

_POLL_SECONDS = 0.1
_RETRY_SECONDS = 2.0
_RUNS_NAMED = 10


def send_once(log: Log, traces: Sequence[str], sender: Sender, mask: Mask) -> None:
    """Once the endpoint is out of reach the rest is not tried, as each batch would wait as long."""
    runs = map(log.run, traces)
    sent = dict.fromkeys(traces, 0)
    try:
        for batch in batches(s for run in runs for s in otel_spans(run, run.spans, mask)):
            if not sender.send(batch):
                break
            for span in batch:
                sent[span.run] += 1
        else:
            return
    except KeyboardInterrupt:
        sender.reason = "interrupted"
    sender.lost.update({trace: log.summary(trace).spans - sent[trace] for trace in traces})


def send_following(log: Log, wanted: Callable[[str], bool], sender: Sender, mask: Mask) -> None:
    """Until SIGINT or SIGTERM. While the endpoint is out of reach, the log holds what waits."""
    stopped: list[int] = []

    def stop(number: int, _: object) -> None:
        stopped.append(number)
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a second one does not wait

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    follower, is_down = Follower(log, wanted), False
    notes: set[str] = set()

    def deliver(batch: list[OtelSpan]) -> None:
        nonlocal is_down
        while not (is_down and stopped):
            was_down, is_down = is_down, not sender.send(batch)
            if is_down != was_down:
                warn(
                    f"{sender.place}: {sender.reason}; trying on" if is_down else "delivering again"
                )
            if not is_down:
                return
            time.sleep(0 if stopped else _RETRY_SECONDS)
        sender.give_up(batch)

    is_last = False
    while not is_last:
        is_last = bool(stopped)
        missing = sender.missing
        for batch in batches(
            s for run, spans in follower.news() for s in otel_spans(run, spans, mask)
        ):
            deliver(batch)
        refusals = [f"{sender.place}: {sender.reason}"] if sender.missing > missing else []
        for note in [*(problem.text for problem in log.problems()), *refusals]:
            if note not in notes and not stopped:
                notes.add(note)
                warn(note)
        time.sleep(0 if stopped else _POLL_SECONDS)
    for note in log.notes():
        if note not in notes:
            warn(note)
    if follower.waiting:
        warn(f"left out {plural(follower.waiting, 'span')} that had not ended")


def report(sender: Sender) -> bool:
    """Say what was delivered and what was not. Returns whether all was."""
    lost, missing = +sender.lost, sender.missing
    if not missing:
        warn(f"sent {plural(sender.delivered, 'span')} to {sender.place}")
        return True
    named = [f"{short_id(trace)} ({count})" for trace, count in list(lost.items())[:_RUNS_NAMED]]
    more = f" and {len(lost) - _RUNS_NAMED:,} more" if len(lost) > _RUNS_NAMED else ""
    runs = f"; from the runs {', '.join(named)}{more}" if named else ""
    total = plural(missing + sender.delivered, "span")
    warn(f"{missing:,} of {total} were not delivered to {sender.place}: {sender.reason}{runs}")
    return False
