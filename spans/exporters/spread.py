"""An export on every core, with the same bytes as on one."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain, cycle
from mmap import mmap

from tracetui.spans.exporters.masked_span import BulkMask
from tracetui.spans.log import Log
from tracetui.spans.log.parallel import FEWEST_BATCHES, cores, fork_map, in_hand

Pieces = Callable[[str], Iterable[bytes]]
"""What to write for a run. With its history spelled out in every span, that can be gigabytes."""

_BATCH = 1 << 19
"""Bytes of log."""
_MOST_HELD = 16 << 20
"""Bytes of output for one batch."""


def spread(pieces: Pieces, log: Log, traces: list[str], mask: BulkMask) -> Iterator[bytes]:
    """The pieces of each run, in order.

    A secret that one run names is masked in all later ones, so workers must be forked anew once
    the mask has learnt one. While that keeps happening, this process does ever more by itself.
    """
    batches, alone = log.batches(traces, _BATCH), 1
    while batches:
        if len(batches) < alone + FEWEST_BATCHES or mask.runs_user_code or cores() == 1:
            alone = len(batches)
        for trace in chain.from_iterable(batches[:alone]):
            yield from pieces(trace)
        batches, done = batches[alone:], 0
        for data in _from_workers(pieces, batches, mask) if batches else ():
            yield data
            done += 1
        batches, alone = batches[done:], 1 if done > FEWEST_BATCHES else 2 * alone


def _from_workers(pieces: Pieces, batches: list[list[str]], mask: BulkMask) -> Iterator[bytes]:
    """The output of each batch, up to the first that is too large to hold or names a secret."""
    # Shared memory, as a pipe would cost a quarter of the time.
    buffers, known = [mmap(-1, _MOST_HELD) for _ in range(in_hand())], mask.known_secrets

    def write(number: int) -> int | None:
        buffer = buffers[number % len(buffers)]
        buffer.seek(0)
        for piece in chain.from_iterable(map(pieces, batches[number])):
            if buffer.tell() + len(piece) > _MOST_HELD:
                return None
            buffer.write(piece)
        return buffer.tell() if mask.known_secrets == known else None

    with closing(fork_map(write, range(len(batches)))) as sizes:
        for buffer, size in zip(cycle(buffers), sizes):
            if size is None:
                return
            yield buffer[:size]
