"""Small logs written by hand, and the installed command to read them with."""

import json
import subprocess
import sysconfig
from pathlib import Path

T0 = 1_798_884_000_000_000  # 2027-01-02 10:00 UTC
TRACETUI = str(Path(sysconfig.get_path("scripts"), "tracetui"))


def span(id, parent=None, *, at=0, took=1, trace="t", **fields):
    """A one-line span, with its times in milliseconds after `T0`."""
    start = T0 + at * 1000
    end = None if took is None else start + took * 1000
    line = {"trace": trace, "id": id, "parent": parent, "name": id, "start": start, "end": end}
    return line | fields


def start(id, parent=None, *, at=0, trace="t", **fields):
    version = {} if parent else {"v": 1}
    line = {"event": "start", "trace": trace, "id": id, "parent": parent, "name": id}
    return version | line | {"start": T0 + at * 1000} | fields


def end(id, *, at=1, root=False, trace="t", **fields):
    version = {"v": 1} if root else {}
    return version | {"event": "end", "trace": trace, "id": id, "end": T0 + at * 1000} | fields


def value(ref, *, trace="t", **fields):
    return {"event": "value", "trace": trace, "ref": ref} | fields


def as_bytes(lines):
    return "".join(
        (line if isinstance(line, str) else json.dumps(line)) + "\n" for line in lines
    ).encode()


def write(path, *lines):
    """Append `lines`: objects as JSON, text as it is."""
    with open(path, "ab") as file:
        file.write(as_bytes(lines))
    return path


def tracetui(*arguments, stdin=b"", **options):
    done = subprocess.run(
        [TRACETUI, *map(str, arguments)], input=stdin, capture_output=True, timeout=60, **options
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def rows(*arguments, **options):
    """What a command prints with `--json`."""
    done = tracetui(*arguments, "--json", **options)
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr
    return [json.loads(line) for line in done.stdout.split("\n") if line]
