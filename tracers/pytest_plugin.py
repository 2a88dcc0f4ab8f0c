"""`@pytest.mark.recorded`: `pytest --tracetui-record` records a test, and `pytest` reruns it.

pytest loads this for every project, so it imports nothing more until a marker or a recording is
found.
"""

import hashlib
import re
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

_OPTION = "--tracetui-record"
_LONGEST_NAME = 150
_ACTIVE = pytest.StashKey[Any]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("tracetui").addoption(
        _OPTION,
        action="store_true",
        help="Run the tests marked `recorded` for real, and replace their recordings.",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "recorded(live, allow, answer, ignore, run): answer the test's model, tool and retriever "
        f"calls from its recording, which {_OPTION} makes.",
    )


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, Any]:
    """A module may make its models as it is imported, before any marker is seen."""
    is_rerun = isinstance(collector, pytest.Module) and not collector.config.getoption(_OPTION)
    if not (is_rerun and _folder(collector.path).is_dir()):
        return (yield)
    from tracetui.tracers.rerun import keys

    with keys.standing_in():
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, Any, Any]:
    __tracebackhide__ = True
    marker = item.get_closest_marker("recorded")
    if marker is None:
        return (yield)
    from tracetui.tracers.rerun.marked_test import RecordedTest, RerunTest

    path = _recording_of(item)
    if item.config.getoption(_OPTION):
        item.stash[_ACTIVE] = RecordedTest(path)
    elif path.exists():
        item.stash[_ACTIVE] = RerunTest(path, marker.kwargs)
    else:
        # Its call fails, so that it counts as a failure and not as an error. No fixture runs.
        item.stash[_ACTIVE] = f"{path} does not exist. Record it with `pytest {_OPTION}`."
        item.setup = lambda: None  # type: ignore[method-assign]
        return (yield)
    with item.stash[_ACTIVE].phase("setup"):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, Any]:
    __tracebackhide__ = True
    active = item.stash.get(_ACTIVE, None)
    if active is None:
        return (yield)
    if isinstance(active, str):
        pytest.fail(active, pytrace=False)
    with active.phase("call"):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, Any, Any]:
    __tracebackhide__ = True
    active = item.stash.get(_ACTIVE, None)
    if active is None or isinstance(active, str):
        return (yield)
    del item.stash[_ACTIVE]
    with active.phase("teardown"):
        return (yield)


def _folder(module: Path) -> Path:
    return module.parent / "recordings" / module.stem


def _recording_of(item: pytest.Item) -> Path:
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    name = ".".join([*classes, item.name])
    safe = re.sub(r"[^\w.\[\]-]", "_", name, flags=re.ASCII)[:_LONGEST_NAME]
    if safe != name:
        safe += "-" + hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return _folder(item.path) / f"{safe}.jsonl"
