"""Sending a value, a span or a run to the clipboard, a file, an editor or a pager."""

import contextlib
import os
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

from textual.app import App, SuspendNotSupported

from tracetui.spans.display import units
from tracetui.spans.display.text import printable, printable_lines
from tracetui.spans.genai.media import Binary
from tracetui.spans.model import system
from tracetui.spans.model.ids import short_id
from tracetui.tui.detail.document import NO_VALUE
from tracetui.tui.detail.lazy_json import indented
from tracetui.tui.detail.menu import Menu
from tracetui.tui.detail.render_context import RenderContext
from tracetui.tui.detail.save import save_new, span_lines, value_file
from tracetui.tui.state.jobs import Job

Scope = Literal["value", "span", "run"]

_SCOPES: tuple[Scope, ...] = ("value", "span", "run")
_CLIPBOARD_BYTES = 1_000_000


class ExternalActions:
    """`value` and `source` are those under the cursor, if any."""

    def __init__(
        self, app: App[Any], context: RenderContext, value: Any, source: str | None
    ) -> None:
        self._app, self._run, self._span = app, context.run, context.span
        self._spans = context.run.spans  # as of now: a live run changes while a thread writes
        self._value, self._source = value, source
        self._scope: Scope = "span" if value is NO_VALUE else "value"

    def choose(self) -> None:
        labels, actions = {}, {}
        for verb, act in (("Copy", self.copy), ("Save", self.save)):
            for scope in _SCOPES[_SCOPES.index(self._scope) :]:
                key = scope[0] if verb == "Copy" else scope[0].upper()
                labels[key], actions[key] = f"{verb} the {scope}", partial(act, scope)
        self._app.push_screen(Menu("Copy or save", labels), lambda key: key and actions[key]())

    def copy(self, scope: Scope | None = None) -> None:
        Job(self._copy(scope or self._scope), self._report_failure)

    def save(self, scope: Scope) -> None:
        Job(self._save(scope), self._report_failure, daemon=False)

    def edit(self) -> None:
        self._open_in(_editor(), safe=False)

    def page(self) -> None:
        self._open_in(os.environ.get("PAGER") or system.PAGER, safe=True)

    def source(self) -> None:
        spans = (self._span, *self._run.ancestors(self._span))
        source = self._source or next((span.source for span in spans if span.source), None)
        name, _, line = (source or "").rpartition(":")
        if not (name and line.isdecimal()):
            self._notify("The log names no source line for this span.", ok=False)
        elif not os.path.isfile(name):
            self._notify(f"{name} is not on this machine.", ok=False)
        else:
            path, editor = os.path.abspath(name), _editor()
            self._start(editor, _at_line(editor, path, line))

    def _copy(self, scope: Scope) -> Iterator[float]:
        binary = scope == "value" and isinstance(self._value, Binary)
        parts = [self._value.text.encode(errors="replace")] if binary else self._content(scope)[0]
        content = bytearray()
        for part in parts:
            yield 0.0
            content += part
            if len(content) > _CLIPBOARD_BYTES:
                self._notify(f"The {scope} is too large for the clipboard; x saves it.", ok=False)
                return
        self._app.call_later(self._app.copy_to_clipboard, content.decode(errors="replace"))
        size = units.size(len(content))
        self._notify(f"Copied the {scope}, {size}. If your terminal did not take it, x saves it.")

    def _save(self, scope: Scope) -> Iterator[float]:
        content, suffix = self._content(scope)
        yield 0.0
        self._notify(f"Saved the {scope} as {save_new(Path(), self._name(scope), suffix, content)}")

    def _report_failure(self, job: Job) -> None:
        if isinstance(job.failure, OSError):
            self._notify(f"Cannot save in this folder: {job.failure.strerror}", ok=False)
        elif job.failure is not None:
            self._notify(f"That failed: {job.failure!r}", ok=False)

    def _name(self, scope: Scope) -> str:
        if scope == "run":
            return f"run {short_id(self._run.trace)}"
        return f"{self._span.name[:40]} {short_id(self._span.id)}"

    def _content(self, scope: Scope) -> tuple[Iterable[bytes], str]:
        if scope == "run":
            return span_lines(self._spans), ".jsonl"
        if scope == "span":
            return [indented(b"".join(span_lines([self._span]))).encode(errors="replace")], ".json"
        content, suffix = value_file(self._value)
        return [content], suffix

    def _open_in(self, program: str, *, safe: bool) -> None:
        """`safe` spells out escapes, for a program that would pass them to the terminal."""
        content, suffix = self._content(self._scope)
        if safe:
            text = b"".join(content).decode(errors="replace")
            content = ["\n".join(printable_lines(text)).encode()]
        try:
            path = save_new(Path(_scratch().name), self._name(self._scope), suffix, content)
        except OSError as error:
            self._notify(f"Cannot write a file for {program}: {error.strerror}", ok=False)
        else:
            self._start(program, [str(path)])

    def _start(self, program: str, arguments: list[str]) -> None:
        try:
            with self._app.suspend():
                problem = _run_program(program, arguments)
        except SuspendNotSupported:
            problem = "this terminal cannot be handed over"
        if problem:
            self._notify(f"Cannot start {program}: {problem}", ok=False)

    def _notify(self, text: str, *, ok: bool = True) -> None:
        severity: Literal["information", "warning"] = "information" if ok else "warning"
        self._app.notify(printable(text), severity=severity, markup=False)


def _run_program(program: str, arguments: list[str]) -> str | None:
    """Returns why it did not start. Ctrl-C is meant for the program, and does not end ours."""
    handler = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        subprocess.run(system.for_popen([*_words(program), *arguments]), check=False)
    except (OSError, ValueError) as error:
        return getattr(error, "strerror", None) or str(error)
    finally:
        signal.signal(signal.SIGINT, handler)
    return None


def _words(program: str) -> list[str]:
    """Those of a setting such as `code --wait`. In a Windows path, a backslash escapes nothing."""
    return [program] if os.path.isfile(program) else shlex.split(program.replace(os.sep, "/"))


def _at_line(editor: str, path: str, line: str) -> list[str]:
    """The arguments that open a file at a line, where the editor can."""
    with contextlib.suppress(ValueError, IndexError):  # starting it will say what is wrong
        match Path(_words(editor)[0]).stem.lower():
            case "code" | "codium" | "cursor":
                return ["--goto", f"{path}:{line}"]
            case "subl" | "zed" | "hx":
                return [f"{path}:{line}"]
            case "notepad++":
                return [f"-n{line}", path]
            case "notepad":
                return [path]
    return [f"+{line}", path]


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """Removed at exit, not before: an editor with a window returns before it has read the file."""
    return tempfile.TemporaryDirectory(prefix="tracetui-", ignore_cleanup_errors=True)


def _editor() -> str:
    return os.environ.get("VISUAL") or os.environ.get("EDITOR") or system.EDITOR
