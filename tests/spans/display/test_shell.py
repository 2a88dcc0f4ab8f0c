"""A printed command gives a program the same words, in each shell that is installed."""

import shutil
import subprocess
import sys

import pytest
from support.system import WINDOWS, WINE

from tracetui.spans.display.shell import command_line

WORDS = [r"C:\my logs\run.jsonl", "a b\\", "R&D", "it's $HOME; `id`", "-a.b", "@x,y", "", "--"]
WORDS += ['{"left": "0 & 1"}', "50%" if WINE else "%PATH%"]  # Wine's cmd ignores a caret before %
CONTROLS = ["print('é')\nprint(1)\\n!", "\x1b[201~; $id\r7", "‘’“”\u202e\U000e0001"]
STARTS = {"bash": "-c", "pwsh": "-Command", "cmd": "/c"}


@pytest.mark.parametrize("shell", STARTS)
def test_a_shell_reads_the_words_back(shell, tmp_path):
    if not shutil.which(shell) or (WINDOWS and shell == "bash"):
        pytest.skip(f"needs {shell}")
    words = WORDS if shell == "cmd" else WORDS + CONTROLS
    (tmp_path / "echo.py").write_text("import sys; print(ascii(sys.argv[1:]))")
    line = command_line([sys.executable, "echo.py", *words], shell)
    assert line.isprintable()
    command = f"cmd /c {line}" if shell == "cmd" else [shell, STARTS[shell], line]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == ascii(words)


def test_powershell_5_gets_the_escapes_that_it_leaves_out():
    line = command_line(["tracetui", r"C:\logs\run.jsonl", '{"a": 1}', "a b\\", ""], "powershell")
    assert line == r"""tracetui C:\logs\run.jsonl '{\"a\": 1}' 'a b\\' '""'"""
