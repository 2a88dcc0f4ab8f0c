"""An export on every core, with the same bytes as on one."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain

from tracetui.spans.exporters.masked_span import BulkMask
from tracetui.spans.log import Log
from tracetui.spans.log.parallel import FEWEST_BATCHES, cores, fork_map

Pieces = Callable[[str], Iterable[bytes]]
"""What to write for a run. With its history spelled out in every span, that can be gigabytes."""

_BATCH = 1 << 20
"""Bytes of log."""
_MOST_HELD = 32 << 20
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
        with closing(fork_map(partial(_whole, pieces, mask), batches)) as results:
            while (data := next(results, None)) is not None:
                yield data
                done += 1
        batches, alone = batches[done:], 1 if done > FEWEST_BATCHES else 2 * alone


def _whole(pieces: Pieces, mask: BulkMask, batch: list[str]) -> bytes | None:
    """None if the parent has to do this batch: it is too large to hold, or it names a secret."""
    known, held, size = mask.known_secrets, [], 0
    for piece in chain.from_iterable(map(pieces, batch)):
        held.append(piece)
        if (size := size + len(piece)) > _MOST_HELD:
            return None
    return b"".join(held) if mask.known_secrets == known else None
