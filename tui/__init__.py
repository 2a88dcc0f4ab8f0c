"""The explorer: a Textual app, which is imported only when it is opened."""

import os
import sys
from typing import TYPE_CHECKING

from tracetui.spans.log import Log
from tracetui.spans.model.errors import InputError
from tracetui.spans.model.system import TERMINAL

if TYPE_CHECKING:
    from tracetui.spans.baseline import Baseline


def explore(
    log: Log, *, replay: list[str] | None = None, baseline: "Baseline | None" = None
) -> None:
    """Show `log` until the user quits, following it. With `replay`, play those of its runs."""
    _take_terminal()
    from tracetui.spans.findings import check
    from tracetui.tui.app import Explorer

    # A key crosses three threads, and at each crossing would wait 5 ms for a busy one.
    sys.setswitchinterval(0.0002)
    app = Explorer(log, replay=replay, check=baseline.check if baseline else check)
    app.run()
    if app.return_code:
        raise SystemExit(app.return_code)


def _take_terminal() -> None:
    """Reopen the terminal where a stream that Textual uses is a pipe."""
    try:
        for descriptor, device in TERMINAL.items():
            if not os.isatty(descriptor):
                terminal = os.open(device, os.O_RDWR)
                os.dup2(terminal, descriptor)
                os.close(terminal)
    except OSError:
        raise InputError("the explorer needs a terminal; `tracetui show` prints a run") from None
