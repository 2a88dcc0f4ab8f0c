"""Printing: plain UTF-8 text and JSON lines, with nothing in them that a terminal would obey."""

import contextlib
import io
import os
import re
import shutil
import sys
from collections.abc import Iterable
from typing import Any

import stringzilla

from tracetui.spans.display.text import printable
from tracetui.spans.model.errors import InputError
from tracetui.spans.model.json_codec import dumps
from tracetui.spans.model.system import CLOSED_PIPE

# JSON escapes the C0 controls. These are the C1 controls, line separators and bidi overrides.
# By how they begin, as a pattern with a fixed beginning is sought far quicker.
_UNSAFE = {
    b"\xc2": re.compile(rb"\xc2[\x80-\x9f]"),
    b"\xe2\x80": re.compile(rb"\xe2\x80[\x8e\x8f\xa8-\xae]"),
    b"\xe2\x81": re.compile(rb"\xe2\x81[\xa6-\xa9]"),
    b"\xd8\x9c": re.compile(rb"\xd8\x9c"),
}


class ReaderLeft(Exception):
    """Standard output is closed, as after `| head`. That is no failure."""


def use_utf8() -> None:
    """For text too, such as help and warnings. Windows gives a pipe its local code page."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def json_lines(values: Iterable[Any]) -> bytes:
    """Strict JSON, a line for each value."""
    return printable_json(b"".join([dumps(value) + b"\n" for value in values]))


def printable_json(data: bytes) -> bytes:
    """The same JSON, with nothing that a terminal would obey."""
    if data.isascii():
        return data
    for beginning, pattern in _UNSAFE.items():
        if stringzilla.contains(data, beginning):  # `in` is far slower
            data = pattern.sub(lambda match: b"\\u%04x" % ord(match[0].decode()), data)
    try:
        data.decode()
    except UnicodeDecodeError:  # a payload is passed on as it was read
        return data.decode(errors="replace").encode()
    return data


def text_lines(lines: Iterable[str]) -> bytes:
    return "".join([printable(line).rstrip() + "\n" for line in lines]).encode()


def write(data: bytes) -> None:
    """Raises `ReaderLeft` or `InputError`, once; what is written after that goes nowhere."""
    if sys.stdout is None:
        raise InputError("standard output is closed")
    view = memoryview(data)
    try:
        while view:  # under PYTHONUNBUFFERED a write may take only a part
            view = view[sys.stdout.buffer.write(view) :]
    except OSError as error:
        raise _give_up(error) from None


def flush() -> None:
    """Raises `InputError` if the output could not be stored, as on a full disk."""
    with contextlib.suppress(ReaderLeft):
        try:
            if sys.stdout is not None:
                sys.stdout.flush()
        except OSError as error:
            raise _give_up(error) from None


def _give_up(error: OSError) -> Exception:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's exit tries again
    if error.errno in CLOSED_PIPE:
        return ReaderLeft()
    return InputError(f"cannot write to standard output: {error.strerror}")


def print_json(values: Iterable[Any]) -> None:
    write(json_lines(values))


def print_lines(lines: Iterable[str]) -> None:
    write(text_lines(lines))


def warn(message: str) -> None:
    print(f"tracetui: {printable(message)}", file=sys.stderr)


def columns(in_a_pipe: int = 100) -> int:
    """The terminal's width."""
    return shutil.get_terminal_size((in_a_pipe, 24)).columns
