"""The manual's examples run, in a folder where `run.jsonl` holds the demo's runs."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
from support.logs import TRACETUI
from support.system import WINDOWS

from tracetui.cli.main import COMMANDS, tracetui
from tracetui.fixtures.demo import trace_demo

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(<!-- not run -->\n+)?```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
WAITS_FOR_A_PERSON = re.compile(r"tracetui (tail|replay|listen|demo(?!.*--no-ui))\b")


@pytest.fixture(scope="module")
def demo_log(tmp_path_factory):
    trace_demo(log := tmp_path_factory.mktemp("docs") / "run.jsonl", pace=0)
    return log


def run_in(folder, *command):
    path = f"{Path(TRACETUI).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path}
    return subprocess.run(
        command, cwd=folder, env=env, capture_output=True, errors="replace", input=""
    )


def arguments_of(line):
    return shlex.split(line[line.index("tracetui ") :].split(" | ")[0], comments=True)[1:]


def run_line(folder, line):
    if WINDOWS:  # which has no bash: only the first command of a pipeline runs
        return run_in(folder, TRACETUI, *arguments_of(line.split(" > ")[0]))
    return run_in(folder, "bash", "-o", "pipefail", "-c", line)


def must_parse(line):
    name, *arguments = arguments_of(line)
    tracetui.get_command(click.Context(tracetui), name).make_context(name, arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, demo_log, tmp_path):
    """A page's Python blocks are one program. Commands that cannot run here must at least parse."""
    blocks = BLOCK.findall(page.read_text("utf-8"))
    shutil.copy(demo_log, tmp_path)
    for skipped, language, code in blocks:
        for line in code.replace("\\\n", "").splitlines() if language == "sh" else ():
            if line.startswith("tracetui ") and (skipped or WAITS_FOR_A_PERSON.match(line)):
                must_parse(line)
            elif line.startswith("tracetui "):
                done = run_line(tmp_path, line)
                assert done.returncode in (0, 1) and "Traceback" not in done.stderr, (
                    line,
                    done.stderr,
                )
    program = [code for skipped, language, code in blocks if language == "python" and not skipped]
    if program:
        shutil.copy(demo_log, tmp_path)
        (tmp_path / "example.py").write_text("\n".join(program), "utf-8")
        done = run_in(tmp_path, sys.executable, "example.py")
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", BLOCK.sub("", page.read_text("utf-8"))):
        file, _, anchor = target.partition("#")
        linked = page.parent / file if file else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in slugs, target


@pytest.mark.parametrize("name", COMMANDS)
def test_each_commands_help_has_examples_that_parse(name):
    text = tracetui.get_command(click.Context(tracetui), name).help
    examples = re.findall(
        r"^\s*(?:.*\| )?(tracetui .*)", text.partition("Examples:")[2], re.MULTILINE
    )
    assert examples
    for example in examples:
        must_parse(example.split(" > ")[0])
