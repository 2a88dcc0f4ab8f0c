"""The pytest plugin: `--tracetui` traces a session, and `@pytest.mark.recorded` reruns a test.

pytest loads this for every project, so it imports nothing more until the session is traced, or a
marker or a recording is found.
"""

import os
from collections.abc import Generator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

_TRACE, _RECORD = "--tracetui", "--tracetui-record"
_ACTIVE = pytest.StashKey[Any]()
_RECORDING = pytest.StashKey[Path]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tracetui")
    group.addoption(
        _TRACE,
        nargs="?",
        const="",
        metavar="FILE",
        help="Trace the tests, and append their runs and outcomes to FILE (default: run.jsonl).",
    )
    group.addoption(
        _RECORD,
        action="store_true",
        help="Run the tests marked `recorded` for real, and replace their recordings.",
    )


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None, Any, Any]:
    """The word after a bare `--tracetui` is a test's path, which argparse would take for FILE."""
    if _TRACE in args:
        after = "".join(args[args.index(_TRACE) + 1 :][:1])
        if after.endswith(".jsonl") and not after.startswith("-") and not os.path.exists(after):
            raise pytest.UsageError(f"to name the log, write {_TRACE}={after}")
        args[:] = [f"{_TRACE}=" if word == _TRACE else word for word in args]
        early_config.known_args_namespace.file_or_dir = parser.parse_known_args(args).file_or_dir
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "recorded(live, allow, answer, ignore, run): answer the test's model, tool and retriever "
        f"calls from its recording, which {_RECORD} makes.",
    )
    file = config.getoption(_TRACE)
    if file is not None or "TRACETUI_TRACER" in os.environ:  # as under `tracetui run`
        from tracetui.tracers.pytest_plugin.traced_session import traced

        config.add_cleanup((stack := ExitStack()).close)
        config.pluginmanager.register(stack.enter_context(traced(config, file)))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, Any]:
    """A module may make its models as it is imported, before any marker is seen."""
    is_rerun = isinstance(collector, pytest.Module) and not collector.config.getoption(_RECORD)
    if not (is_rerun and _folder(collector.path).is_dir()):
        return (yield)
    from tracetui.tracers.rerun import keys

    with keys.standing_in():
        return (yield)


def pytest_collection_finish(session: pytest.Session) -> None:
    """Before any fixture's mock, such as a frozen `datetime`, is there to break an import."""
    for item in session.items:
        if item.get_closest_marker("recorded"):
            item.stash[_RECORDING] = _recording_of(item)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, Any, Any]:
    __tracebackhide__ = True
    marker = item.get_closest_marker("recorded")
    if marker is None:
        return (yield)
    from tracetui.tracers.rerun.marked_test import RecordedTest, RerunTest

    path = item.stash.get(_RECORDING, None) or _recording_of(item)
    if item.config.getoption(_RECORD):
        item.stash[_ACTIVE] = RecordedTest(path)
    elif path.exists():
        item.stash[_ACTIVE] = RerunTest(path, marker.kwargs)
    else:
        # Its call fails, so that it counts as a failure and not as an error. No fixture runs.
        item.stash[_ACTIVE] = f"{path} does not exist. Record it with `pytest {_RECORD}`."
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


def _recording_of(item: pytest.Item) -> Path:
    from tracetui.tracers.masking import Masker
    from tracetui.tracers.pytest_plugin.masked_id import masked_id
    from tracetui.tracers.rerun.marked_test import file_name

    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    name = ".".join([*classes, item.name])
    return _folder(item.path) / file_name(name, masked_id(item, name, Masker()))


def _folder(module: Path) -> Path:
    return module.parent / "recordings" / module.stem
