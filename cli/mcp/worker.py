"""The process that holds the log and answers the calls.

The server has threads, so it may not fork, and its standard output is the protocol's. This process
has neither, so it can read a large log on every core, as the commands do.
"""

import contextlib
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import click
from msgspec.structs import replace

from tracetui.cli.mask_options import json_mask
from tracetui.cli.mcp.pages import FRAME, Answer, Pages, as_data
from tracetui.cli.mcp.served_log import ServedLog
from tracetui.cli.mcp.tools import Call
from tracetui.spans.display.text import printable
from tracetui.spans.model.errors import InputError
from tracetui.tracers.masking_settings import MaskSettings

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_ANSWERS_KEPT = 8
_ENDED = "The process that reads the log ended, and was started anew. Its stderr may say why."


class Worker:
    """The server's end. Any thread may call it, and calls take turns."""

    def __init__(self, files: Sequence[str], masking: MaskSettings, budget: int) -> None:
        self._settings = files, masking, budget
        self._turn = threading.Lock()

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def answer(self, call: Call) -> Answer:
        with self._turn:
            try:
                self._pipe.send(call)
                answer: Answer = self._pipe.recv()
            except (EOFError, OSError):
                self._stop()
                self._start()
                return Answer(_ENDED, is_error=True)
            return answer

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_work, args=(far_end, *self._settings))
        with far_end:
            self._process.start()
        if refusal := self._pipe.recv():
            raise refusal

    def _stop(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()


def _work(pipe: "Connection", files: Sequence[str], masking: MaskSettings, budget: int) -> None:
    """Sends None once it is ready, and then an answer for each call, until the server is gone."""
    os.dup2(2, 1)  # a mask function may print
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(100_000)  # as `main` does
    try:
        answers = _Answers(ServedLog(files, json_mask(masking)), budget - FRAME)
    except InputError as refusal:
        return pipe.send(refusal)
    with contextlib.suppress(EOFError, ConnectionError):
        pipe.send(None)
        while True:
            pipe.send(answers.to(pipe.recv()))


class _Answers:
    """A first page is made anew. Later ones continue it, though the log has grown meanwhile."""

    def __init__(self, log: ServedLog, room: int) -> None:
        self._log, self._room = log, room
        self._kept: dict[Call, Pages] = {}

    def to(self, call: Call) -> Answer:
        first = replace(call, page=1)
        pages = self._kept.pop(first, None)
        try:
            if pages is None or call.page == 1:
                self._log.refresh()
                pages = Pages(call.texts(self._log), self._room)
            text = pages.page(call.page)
        except (InputError, click.ClickException) as error:
            said = f"{printable(self._log.mask(str(error)))}\n{self._log.remarks()}"
            return Answer(as_data(said[: self._room]), is_error=True)
        self._kept = dict([*self._kept.items(), (first, pages)][-_ANSWERS_KEPT:])
        return Answer(text)
