"""`export --send`: the chosen runs of a log, to an endpoint."""

import time
from collections import Counter
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from tracetui.cli.otlp.delivery import Delivery
from tracetui.cli.otlp.sender import Reply, Sender
from tracetui.cli.output import warn
from tracetui.spans.exporters.masked_span import Mask
from tracetui.spans.exporters.otlp import OtelSpan, batches, otel_spans
from tracetui.spans.log import Log

# For one request. A script should not hang on an endpoint that is never ready.
_MOST_WAITS = 3
_LONGEST_WAIT = 120


def send_once(log: Log, traces: Sequence[str], sender: Sender, mask: Mask) -> bool:
    """Returns whether every span was delivered."""
    delivery = Delivery(sender.place, partial(_request, sender))
    spans = (span for run in map(log.run, traces) for span in otel_spans(run, run.spans, mask))
    taken: Counter[str] = Counter()
    try:
        for batch in batches(spans):
            taken.update(span.source.trace for span in delivery.send(batch))
            if delivery.has_given_up:
                break
        else:
            return delivery.report()
    except KeyboardInterrupt:
        delivery.reason = "interrupted"
    delivery.lost = Counter({trace: log.summary(trace).spans for trace in traces}) - taken
    return delivery.report()


def _request(sender: Sender, batch: list[OtelSpan]) -> Reply:
    reply = sender.send(batch)
    for _ in range(_MOST_WAITS):
        if (seconds := reply.retry_after) is None:
            break
        asked = f"{reply.reason}, and asks to wait {seconds:,.0f} s"
        if seconds > _LONGEST_WAIT:
            return replace(reply, reason=asked)
        warn(f"{sender.place}: {asked}")
        time.sleep(seconds)
        reply = sender.send(batch)
    return reply
