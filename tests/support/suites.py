"""A user's test suite, run by a pytest of its own."""

import os
import subprocess
import sys

from support.logs import TRACETUI

SHOP = """
from tracetui import traced

@traced(kind="tool")
def refund(order):
    if order == "lost":
        raise LookupError("no such order")
    return order
"""
_PLUGIN = "tracetui.tracers.pytest_plugin"


def write_suite(folder, **modules):
    """`shop.py` is there to be tested."""
    for name, code in (modules | {"shop": SHOP}).items():
        (folder / f"{name}.py").write_text(code, encoding="utf-8")


def pytest_in(folder, *options, run=None, plugins=(_PLUGIN,), **variables):
    """Gives its output. `run` has the options of a `tracetui run` to put before it."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("TRACETUI_", "PYTEST_"))}
    own = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1" if plugins else "", "PYTHONUTF8": "1"}
    before = [] if run is None else [TRACETUI, "run", *run, "--"]
    loaded = [word for plugin in plugins for word in ("-p", plugin)]
    return subprocess.run(
        [*before, sys.executable, "-m", "pytest", *loaded, *options],
        cwd=folder,
        env=inherited | own | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=120,
    ).stdout


def pytest_with(plugin, folder, *options, **more):
    return pytest_in(folder, *options, plugins=(_PLUGIN, plugin), **more)
