"""`export --follow`: a growing log's spans to an endpoint, through outages and restarts."""

import contextlib
import os
import signal
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from tracetui.cli.otlp.delivery import Delivery
from tracetui.cli.otlp.sender import Reply, Sender
from tracetui.cli.output import warn
from tracetui.spans.display.units import plural
from tracetui.spans.exporters.checkpoint import Checkpoint, checkpoint_path
from tracetui.spans.exporters.follow import Follower
from tracetui.spans.exporters.masked_span import Mask
from tracetui.spans.exporters.otlp import OtelSpan, batches, otel_spans
from tracetui.spans.log import Log
from tracetui.spans.model.errors import InputError
from tracetui.tracers.system import STOP_SIGNALS

_POLL_SECONDS = 0.05
_RETRY_SECONDS = 2.0


def send_following(
    log: Log, wanted: Callable[[str], bool], where: str | None, sender: Sender, mask: Mask
) -> bool:
    """Until SIGINT or SIGTERM. Returns whether every span that has ended was delivered."""
    path = checkpoint_path(sorted(map(os.path.abspath, log.paths)), where, sender.destination)
    try:
        with contextlib.closing(Checkpoint(path)) as checkpoint:
            if checkpoint.position():
                warn(f"going on from the last export; to send all again, delete {path}")
            follower = Follower(log, wanted, checkpoint)
            with contextlib.closing(follower.files):
                return _FollowLoop(log, follower, sender, mask).run()
    except (OSError, sqlite3.Error) as error:
        reason = f"cannot keep a checkpoint in {path} ({error}); XDG_STATE_HOME moves it"
        raise InputError(reason) from None


class _FollowLoop:
    """While the endpoint is out of reach, the log's files hold what waits."""

    def __init__(self, log: Log, follower: Follower, sender: Sender, mask: Mask) -> None:
        self._log, self._follower, self._sender, self._mask = log, follower, sender, mask
        self._delivery = Delivery(sender.place, self._request)
        self._worker = ThreadPoolExecutor(1)
        self._is_stopped = False
        self._said: set[str] = set()

    def run(self) -> bool:
        for number in STOP_SIGNALS:
            signal.signal(number, self._stop)
        while not self._is_stopped:
            self._send_news()
            self._say_once([problem.text for problem in self._log.problems()])
            time.sleep(_POLL_SECONDS)
        while not self._send_news():  # what was written before the signal
            pass
        self._say_once(self._log.notes())
        if waiting := self._follower.waiting:
            warn(f"left out {plural(waiting, 'span')} that had not ended")
        return self._delivery.report() and not self._follower.files.has_lost_lines

    def _stop(self, *_: object) -> None:
        self._is_stopped = True
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a second one does not wait

    def _send_news(self) -> bool:
        """False if the log was rewritten on the way, and so has to be read again."""
        follower, delivery = self._follower, self._delivery
        news = follower.news()
        for batch in batches(s for run, spans in news for s in otel_spans(run, spans, self._mask)):
            follower.delivered([span.source for span in delivery.send(batch)])
            if delivery.missing and not self._is_stopped:
                self._say_once([f"{self._sender.place}: {delivery.reason}"])
        follower.commit()
        self._say_once(follower.files.notes)
        return follower.has_read_all

    def _request(self, batch: list[OtelSpan]) -> Reply:
        reply = self._send(batch)
        if reply.outcome != "busy" or self._is_stopped:
            return reply
        warn(f"{self._sender.place}: {reply.reason}; trying on")
        while reply.outcome == "busy":
            if not self._pause(max(reply.retry_after or 0, _RETRY_SECONDS)):
                return reply
            reply = self._send(batch)
        warn("delivering again")
        return reply

    def _send(self, batch: list[OtelSpan]) -> Reply:
        """In a thread, as a request can take many seconds, and the log may be rotated in them."""
        request = self._worker.submit(self._sender.send, batch)
        self._follower.files.watch()
        while wait([request], _POLL_SECONDS).not_done:
            self._follower.files.watch()
        return request.result()

    def _pause(self, seconds: float) -> bool:
        """False if it was stopped."""
        deadline = time.monotonic() + seconds
        while not self._is_stopped and time.monotonic() < deadline:
            self._follower.files.watch()
            time.sleep(_POLL_SECONDS)
        return not self._is_stopped

    def _say_once(self, notes: list[str]) -> None:
        for note in notes:
            if note not in self._said:
                self._said.add(note)
                warn(note)
