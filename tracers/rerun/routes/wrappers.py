"""Giving an answer in place of a function, a coroutine or a generator, or else running it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import aclosing, closing
from typing import Any, NoReturn

from tracetui.tracers.rerun import report
from tracetui.tracers.rerun.answers.answer import Answer
from tracetui.tracers.rerun.calls import Pending, is_in_a_loop, running
from tracetui.tracers.rerun.session import Session

_POLL = 0.02
_DONE = object()


def call(session: Session, pending: Pending, run: Callable[[], Any]) -> Any:
    if pending.is_live:
        with running(pending):
            return run()
    return give(session, pending)


async def async_call(session: Session, pending: Pending, run: Callable[[], Any]) -> Any:
    if pending.is_live:
        with running(pending):
            return await run()
    return await async_give(session, pending)


def stream(
    session: Session, pending: Pending, run: Callable[[], Any], pieces: Callable[[], Iterable[Any]]
) -> Iterator[Any]:
    if not pending.is_live:
        yield from pieces()
        give(session, pending)
        return
    with running(pending):
        items = (item for item in run())
    with closing(items):
        while True:
            with running(pending):  # and not while the consumer has the item
                item = next(items, _DONE)
            if item is _DONE:
                return
            yield item


async def async_stream(
    session: Session, pending: Pending, run: Callable[[], Any], pieces: Callable[[], Iterable[Any]]
) -> AsyncIterator[Any]:
    if not pending.is_live:
        for piece in pieces():
            yield piece
        await async_give(session, pending)
        return
    with running(pending):
        items = (item async for item in run())
    async with aclosing(items):
        while True:
            with running(pending):
                item = await anext(items, _DONE)
            if item is _DONE:
                return
            yield item


def give(session: Session, pending: Pending) -> Any:
    answer: Answer = pending.answer
    if answer.cut_after is None:
        return _outcome(answer)
    # Async code runs a plain function on a thread, which its cancellation does not reach.
    deadline = time.monotonic() + answer.cut_after * (pending.is_async and not is_in_a_loop())
    while time.monotonic() < deadline:
        if not pending.span.is_open:
            raise asyncio.CancelledError
        time.sleep(_POLL)
    return _stop_at_the_cut(session, pending)


async def async_give(session: Session, pending: Pending) -> Any:
    answer: Answer = pending.answer
    if answer.cut_after is None:
        return _outcome(answer)
    await asyncio.sleep(answer.cut_after)
    return _stop_at_the_cut(session, pending)


def _outcome(answer: Answer) -> Any:
    if answer.before:
        answer.before()
    if answer.error:
        raise answer.error
    return answer.value


def _stop_at_the_cut(session: Session, pending: Pending) -> NoReturn:
    request = pending.request
    reason = f"{report.place_of(request)} did not finish in the recording"
    option = "--live" if pending.answer.cut_after else "--allow"
    remedy = f"Add {option} {request.model or request.name}."
    if pending.answer.recorded is next(reversed(session.recording.calls.values())):
        remedy += " It is the log's last call, so any that follow need --allow all."
    session.stop(f"{reason}. {remedy}", pending.number)
