"""Work on a large log, spread over the machine's cores by forking."""

import os
from collections.abc import Callable, Generator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:  # slow to import, and a small log needs no processes
    from concurrent.futures import Executor, Future

Item = TypeVar("Item")
Result = TypeVar("Result")

WORTH_FORKING = 16 << 20
"""Bytes of log below which starting processes costs more than it saves."""
FEWEST_BATCHES = 4
"""The same, for work on runs."""

_job: tuple[Callable[[Any], Any], Sequence[Any]] | None = None


def cores() -> int:
    """How many `fork_map` uses."""
    if not hasattr(os, "fork"):
        return 1
    available = getattr(os, "sched_getaffinity", None)
    return min(8, len(available(0)) if available else os.cpu_count() or 1)


def in_hand() -> int:
    """How many items `fork_map` has begun at a time, counting the one that it last yielded.

    A few and no more, or results pile up behind a slow reader such as `less`.
    """
    return 2 * cores() + 1


def fork_map(
    function: Callable[[Item], Result], items: Sequence[Item]
) -> Generator[Result, None, None]:
    """As `map`, in order. Only results are pickled. For programs that have no threads."""
    if cores() == 1 or len(items) < 2:
        yield from map(function, items)
        return
    pool = _pool(function, items, cores())
    try:
        ahead = min(len(items), in_hand() - 1)
        futures = [pool.submit(_work, number) for number in range(ahead)]
        for number in range(ahead, len(items) + ahead):
            if number < len(items):
                futures.append(pool.submit(_work, number))
            yield futures.pop(0).result()
    finally:
        pool.shutdown(cancel_futures=True)


def fork_behind(
    function: Callable[[Item], Result], items: Sequence[Item]
) -> "list[Future[Result]]":
    """Start on `items`, at a low priority. Cancel what is left, or the exit waits for it."""
    pool = _pool(function, items, cores() - 1, niceness=10)
    futures = [pool.submit(_work, number) for number in range(len(items))]
    pool.shutdown(wait=False)
    return futures


def _pool(
    function: Callable[[Any], Any], items: Sequence[Any], workers: int, niceness: int = 0
) -> "Executor":
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    global _job
    _job = function, items
    fork = multiprocessing.get_context("fork")
    return ProcessPoolExecutor(workers, fork, _serve_parent, (niceness,))


def _serve_parent(niceness: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it: a worker holds its output open."""
    import multiprocessing
    import signal
    import threading

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    os.nice(niceness)  # type: ignore[attr-defined,unused-ignore]
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _work(number: int) -> Any:
    assert _job is not None
    return _job[0](_job[1][number])
