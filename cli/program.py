"""Starting the command that `run` or `rerun` was given, as if the user's shell had."""

import os
import re
import signal
import sys
from collections.abc import Sequence
from itertools import dropwhile, takewhile

import click

from tracetui.spans.model.errors import InputError
from tracetui.spans.model.system import for_popen
from tracetui.tracers.autoinstrument import with_hook
from tracetui.tracers.system import stand_in_for


def hand_over(program: Sequence[str], variables: dict[str, str]) -> int:
    """It takes the place of this process. Windows cannot do that, so there this one waits."""
    if sys.platform != "win32":
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        try:
            os.execvpe(program[0], _with_hook_kept(program), _environment(program, variables))
        except (OSError, ValueError) as error:
            raise _cannot_run(program, error) from None
    return wait_for(program, variables)


def wait_for(program: Sequence[str], variables: dict[str, str]) -> int:
    """Run it with our terminal, and give its exit status as a shell would."""
    import subprocess  # `run` does without it

    words, environment = for_popen(_with_hook_kept(program)), _environment(program, variables)
    try:
        child = subprocess.Popen(words, env=environment, close_fds=False)
    except (OSError, ValueError) as error:
        raise _cannot_run(program, error) from None
    return stand_in_for(child)


def flag_against_hook(program: Sequence[str]) -> str | None:
    """The option, if any, that makes a Python of the command skip `sitecustomize`."""
    words = list(dropwhile(lambda word: not _is_python(word), program))
    flags = takewhile(re.compile(r"-([abd-ln-zA-VYZ]+|3[\d.-]*)$").match, words[1:])
    found = re.search("[IES]", "".join(flags))
    return found[0] if found else None


def _is_python(word: str) -> bool:
    return bool(re.match(r"python|py(\.exe)?$", os.path.basename(word), re.IGNORECASE))


def _environment(program: Sequence[str], variables: dict[str, str]) -> dict[str, str]:
    """The hook takes `TRACETUI_IS_COMMAND` away, so only the first Python sees it."""
    return os.environ | variables | ({"TRACETUI_IS_COMMAND": "1"} if _is_python(program[0]) else {})


def _with_hook_kept(program: Sequence[str]) -> list[str]:
    """`env` would put its own path in place of ours."""
    if os.path.basename(program[0]) != "env":
        return list(program)
    return [re.sub("^(PYTHONPATH=)(.*)", _hooked, word) for word in program]


def _hooked(setting: re.Match[str]) -> str:
    return setting[1] + with_hook(setting[2])


def _cannot_run(program: Sequence[str], error: Exception) -> Exception:
    if not (program[0] and isinstance(error, OSError)):
        return click.UsageError("the command is empty")
    return InputError(f"cannot run {program[0]}: {error.strerror}{_hint(program[0])}")


def _hint(word: str) -> str:
    if not os.path.exists(word) and " " in word:
        return "; give the command without quotes"
    if re.match(r"\w+=", word):
        return "; set variables before `tracetui run`"
    return f"; try `-- python {word}`" if word.endswith(".py") else ""
