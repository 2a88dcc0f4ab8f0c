"""A log that is a pipe: its reader may be quick, slow, late or gone."""

import os
import subprocess
import sys

import pytest
from support.system import WINDOWS, only_on_windows
from support.tracing import python

from tracetui import load

PAGES = """
    import os, signal, sys
    from tracetui import Tracer, traced

    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)

    @traced
    def fetch(page):
        return f"page-{page} " * 30_000

    with Tracer(sys.argv[1]):
        for page in range(4):
            fetch(page)
    print("done", flush=True)
"""


@pytest.fixture
def pipe(tmp_path):
    if WINDOWS:
        pytest.skip("Windows has no FIFOs")
    os.mkfifo(tmp_path / "pipe")
    return tmp_path / "pipe"


def pages_in(data, path):
    path.write_bytes(data)
    return sorted(
        run.root.input["page"]
        for run in load(path)
        if run.root.output == f"page-{run.root.input['page']} " * 30_000
    )


def test_several_processes_write_large_events_whole(pipe, path):
    holder = os.open(pipe, os.O_RDWR)  # so that the pipe does not end between two writers
    with path.open("wb") as copy, subprocess.Popen(["cat", pipe], stdout=copy):
        programs = [python(PAGES, pipe) for _ in range(3)]
        said = [program.communicate() for program in programs]
        os.close(holder)
    assert said == [("done\n", "")] * 3
    assert pages_in(path.read_bytes(), path) == sorted([0, 1, 2, 3] * 3)


def test_a_reader_that_only_starts_when_the_work_is_done_gets_it_all(pipe, path):
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with python(PAGES, pipe) as program, open(reader, "rb") as stream:
        assert program.stdout.readline() == "done\n"
        os.set_blocking(reader, True)
        assert pages_in(stream.read(), path) == [0, 1, 2, 3]
        assert program.stderr.read() == ""


@only_on_windows
def test_a_named_pipe_of_windows_does_not_hold_the_program_up(path):
    import _winapi
    import msvcrt

    name = rf"\\.\pipe\tracetui-{os.getpid()}"
    server = _winapi.CreateNamedPipe(name, _winapi.PIPE_ACCESS_INBOUND, 0, 1, 0, 1 << 16, 0, 0)
    with python(PAGES, name) as program, open(msvcrt.open_osfhandle(server, 0), "rb") as stream:
        assert program.stdout.readline() == "done\n"
        assert pages_in(stream.read(), path) == [0, 1, 2, 3]
        assert program.stderr.read() == ""


def test_the_null_device_takes_it_all():
    assert python(PAGES, os.devnull).communicate() == ("done\n", "")


def test_a_pipe_that_nobody_opens_is_reported_once(pipe):
    out, err = python(PAGES, pipe).communicate()
    assert (out, err.count("\n")) == ("done\n", 1)
    assert "nothing reads it" in err


def test_a_reader_that_leaves_does_not_kill_the_program(pipe):
    with python(PAGES, pipe) as program:
        with pipe.open("rb") as stream:
            stream.read(10)
        out, err = program.communicate()
    assert (program.returncode, out, err.count("cannot write")) == (0, "done\n", 1)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_childs_spans_go_to_the_commands_output_and_not_to_its_own(path):
    child = "from tracetui import span\nwith span('child'): print('answer')"
    parent = f"import subprocess, sys; sys.stderr.write(subprocess.check_output([sys.executable, '-c', {child!r}], text=True))"  # noqa: E501
    command = ["-m", "tracetui", "run", "-o", "/dev/stdout", "--", sys.executable, "-c", parent]
    done = subprocess.run([sys.executable, *command], capture_output=True, check=True)
    path.write_bytes(done.stdout)
    assert (done.stderr, [run.root.name for run in load(path)]) == (b"answer\n", ["child"])
