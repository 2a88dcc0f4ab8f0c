"""gevent turns threads into greenlets. The tracer's own must stay a thread."""

import pytest
from support.system import windows_lacks
from support.tracing import python

from tracetui import load

PATCH = "from gevent import monkey; monkey.patch_all()"
IMPORT = "from tracetui import Tracer, traced"
PROGRAM = """
import gevent, signal, subprocess, sys, time

@traced
def fetch(number):
    time.sleep(0.01)
    return subprocess.check_output(["echo", str(number)], text=True)

@traced
def handle(number):
    return fetch(number)

Tracer(sys.argv[1]).install()
for number in range(5):
    gevent.spawn(handle, number)
print(gevent.wait(timeout=20), signal.pthread_sigmask(signal.SIG_BLOCK, []))
"""


@windows_lacks("signal masks")
@pytest.mark.parametrize("opening", [[PATCH, IMPORT], [IMPORT, PATCH]], ids=["after", "before"])
def test_the_program_keeps_its_signals_and_its_loop_ends(path, opening):
    assert python("\n".join([*opening, PROGRAM]), path).communicate() == ("True set()\n", "")
    outputs = sorted([span.output for span in run.spans] for run in load(path))
    assert outputs == [[f"{number}\n"] * 2 for number in range(5)]
