"""The hooks of a session that has tests with the `recorded` marker."""

import re
import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from tracetui.tracers.masking import Masker
from tracetui.tracers.pytest_plugin import RECORD, recordings_of
from tracetui.tracers.pytest_plugin.masked_id import masked_id
from tracetui.tracers.pytest_plugin.outcome import outcome_of
from tracetui.tracers.rerun.marked_test import RecordedTest, RerunTest, file_name
from tracetui.tracers.serialize.volatile import LABEL
from tracetui.tracers.tracer import read_process_facts


class RecordedTests:
    """Made before any fixture runs, whose mock could break an import or hide a file.

    Its phases are the innermost wrappers, so that the other plugins' have begun if one raises.
    """

    def __init__(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        read_process_facts()
        self._paths = {item: _recording_of(item) for item in items}
        self._is_recording = config.getoption(RECORD)
        self._scratch = tempfile.TemporaryDirectory(prefix="tracetui-", ignore_cleanup_errors=True)
        config.add_cleanup(self._scratch.cleanup)
        self._active: RecordedTest | RerunTest | None = None

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, Any, Any]:
        __tracebackhide__ = True
        self._active = None  # also if `_begin` raises
        if item in self._paths:
            self._active = self._begin(item, self._paths[item])
        return (yield from self._phase("setup"))

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, Any]:
        __tracebackhide__ = True
        if item in self._paths and self._active is None:
            missing = f"{self._paths[item]} does not exist. Record it with `pytest {RECORD}`."
            pytest.fail(missing, pytrace=False)
        return (yield from self._phase("call"))

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Generator[None, Any, Any]:
        __tracebackhide__ = True
        return (yield from self._phase("teardown"))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.when == "call" and isinstance(self._active, RecordedTest):
            self._active.outcome = outcome_of(report)
        return report

    def _begin(self, item: pytest.Item, path: Path) -> RecordedTest | RerunTest | None:
        if self._is_recording:
            return RecordedTest(path, self._scratch.name)
        if path.exists():
            return RerunTest(path, next(item.iter_markers("recorded")).kwargs)
        # Its call fails, so that it counts as a failure and not as an error. No fixture runs.
        item.setup = lambda: None  # type: ignore[method-assign]
        return None

    def _phase(self, name: str) -> Generator[None, Any, Any]:
        __tracebackhide__ = True
        if self._active is None:
            return (yield)
        with self._active.phase(name):
            return (yield)


def _recording_of(item: pytest.Item) -> Path:
    """A secret parameter goes by its place among the others, as it differs between machines."""
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    name = ".".join([*classes, item.name])
    if (masked := masked_id(item, name, Masker())) != name:
        places = item.callspec.indices.values() if hasattr(item, "callspec") else ()
        name = "-".join([re.sub(LABEL, "secret", masked), *map(str, places)])
    return recordings_of(item.path) / file_name(name)
