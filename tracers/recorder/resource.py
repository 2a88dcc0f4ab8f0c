"""Where a run comes from: its process, project, commit and library versions."""

import contextlib
import platform
import sys
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import msgspec

from tracetui.spans.model.writer_process import this_writer
from tracetui.tracers.system import absolute, at_fork

_LIBRARIES = ("langgraph", "langchain-core", "langchain", "tracetui")


@cache
def writer() -> dict[str, Any]:
    return msgspec.structs.asdict(this_writer())


at_fork(after_in_child=writer.cache_clear)


@cache
def origin() -> dict[str, Any]:
    """The metadata that every run of this process has."""
    versions = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    meta: dict[str, Any] = {}
    with contextlib.suppress(OSError, ValueError):
        code = _code_folder()
        top = next((f for f in (code, *code.parents) if (f / ".git").exists()), None)
        meta["project"] = (top or code).name
        if top:
            meta["git_commit"] = _commit(top / ".git")
    return meta | {"versions": versions}


def _code_folder() -> Path:
    """The script's folder, or the working one under an installed command such as `pytest`."""
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    if script and not (path := Path(absolute(script))).is_relative_to(sys.prefix):
        return path.parent
    return Path(absolute("."))


def _commit(git: Path) -> str:
    """Read from the files, because a child process is a side effect on the traced program."""
    if git.is_file():  # a worktree or a submodule
        git = git.parent / git.read_text("utf-8").removeprefix("gitdir:").strip()
    head = (git / "HEAD").read_text("utf-8").strip()
    if not head.startswith("ref: "):
        return head
    branch = head.removeprefix("ref: ")
    if (git / "commondir").exists():
        git /= (git / "commondir").read_text("utf-8").strip()
    if (git / branch).exists():
        return (git / branch).read_text("utf-8").strip()
    words = (git / "packed-refs").read_text("utf-8").split()
    return words[words.index(branch) - 1]
