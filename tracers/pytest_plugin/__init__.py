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

_TRACE, RECORD = "--tracetui", "--tracetui-record"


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
        RECORD,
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
        f"calls from its recording, which {RECORD} makes.",
    )
    file = config.getoption(_TRACE)
    if file is not None or "TRACETUI_TRACER" in os.environ:  # as under `tracetui run`
        from tracetui.tracers.pytest_plugin.traced_session import traced

        config.add_cleanup((stack := ExitStack()).close)
        config.pluginmanager.register(stack.enter_context(traced(config, file)))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, Any]:
    """A module may make its models as it is imported, before any marker is seen."""
    is_rerun = isinstance(collector, pytest.Module) and not collector.config.getoption(RECORD)
    if not (is_rerun and recordings_of(collector.path).is_dir()):
        return (yield)
    from tracetui.tracers.rerun import keys

    with keys.standing_in():
        return (yield)


def pytest_collection_finish(session: pytest.Session) -> None:
    if marked := [item for item in session.items if item.get_closest_marker("recorded")]:
        from tracetui.tracers.pytest_plugin.recorded_tests import RecordedTests

        session.config.pluginmanager.register(RecordedTests(session.config, marked))


def recordings_of(module: Path) -> Path:
    return module.parent / "recordings" / module.stem
