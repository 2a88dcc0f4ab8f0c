"""The count of the spans that reached an endpoint, and of those that did not."""

from collections import Counter
from collections.abc import Callable

from tracetui.cli.otlp.sender import Reply
from tracetui.cli.output import warn
from tracetui.spans.display.units import plural
from tracetui.spans.exporters.otlp import OtelSpan
from tracetui.spans.model.ids import short_id

_RUNS_NAMED = 10


class Delivery:
    """`request` sends a batch, trying again as it sees fit, and gives the last reply."""

    def __init__(self, place: str, request: Callable[[list[OtelSpan]], Reply]) -> None:
        self._place, self._request = place, request
        self.delivered = 0
        self.rejected = 0
        """Spans that the endpoint threw away without saying which."""
        self.lost: Counter[str] = Counter()
        """By run, the spans of the requests that were not taken."""
        self.reason = ""
        self.has_given_up = False
        """Once the endpoint has stayed busy no more is tried: each batch would wait as long."""

    @property
    def missing(self) -> int:
        return self.lost.total() + self.rejected

    def send(self, batch: list[OtelSpan]) -> list[OtelSpan]:
        """Returns the spans of the requests that were taken, which must not be sent again."""
        reply = Reply("busy", self.reason) if self.has_given_up else self._request(batch)
        if reply.outcome == "too large" and len(batch) > 1:
            half = len(batch) // 2
            return self.send(batch[:half]) + self.send(batch[half:])
        if reply.outcome != "taken":
            self.reason, self.has_given_up = reply.reason, reply.outcome == "busy"
            self.lost.update(span.source.trace for span in batch)
            return []
        if rejected := min(reply.rejected, len(batch)):
            self.reason = reply.reason
        self.rejected += rejected
        self.delivered += len(batch) - rejected
        return batch

    def report(self) -> bool:
        """Say what was delivered and what was not. Returns whether all was."""
        if not self.missing:
            warn(f"sent {plural(self.delivered, 'span')} to {self._place}")
            return True
        counts = f"{self.missing:,} of {plural(self.missing + self.delivered, 'span')}"
        warn(f"{counts} were not delivered to {self._place}: {self.reason}{self._runs()}")
        return False

    def _runs(self) -> str:
        runs = [f"{short_id(trace)} ({count})" for trace, count in (+self.lost).items()]
        more = f" and {len(runs) - _RUNS_NAMED:,} more" if len(runs) > _RUNS_NAMED else ""
        return f"; from the runs {', '.join(runs[:_RUNS_NAMED])}{more}" if runs else ""
