"""A command in a real pseudo-terminal, and its screen as a terminal would show it."""

import contextlib
import os
import select
import subprocess
import time

import pyte
import pytest
from support.logs import TRACETUI


class Terminal:
    """`tracetui` with `arguments`; `stdin` takes the place of the keyboard, as a pipe does."""

    def __init__(self, *arguments, size=(160, 48), stdin=None, env=None):
        termios = pytest.importorskip("termios", reason="Windows has no such terminal")
        import fcntl

        columns, rows = size
        self.screen = pyte.Screen(columns, rows)
        self.received = b""
        self._stream = pyte.ByteStream(self.screen)
        self._fd, tty = os.openpty()
        termios.tcsetwinsize(tty, (rows, columns))
        inherited = {
            k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "COLUMNS", "LINES")
        }
        self.process = subprocess.Popen(
            [TRACETUI, *map(str, arguments)],
            stdin=tty if stdin is None else stdin,
            stdout=tty,
            stderr=tty,
            env=inherited
            | {"TERM": "linux", "COLORTERM": "truecolor", "LC_ALL": "C.UTF-8"}
            | (env or {}),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
        )
        os.close(tty)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._fd)

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def send(self, keys):
        os.write(self._fd, keys.encode())

    def wait_for(self, *texts, without=None, seconds=20):
        """Until all of `texts` are on screen, and `without` is not."""
        deadline = time.monotonic() + seconds
        while not all(text in self.text for text in texts) or (without and without in self.text):
            assert time.monotonic() < deadline, f"waited for {texts}:\n{self.text}"
            self.pause(0.02)

    def pause(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self._fd], [], [], left)[0]:
                with contextlib.suppress(OSError):  # the command has ended
                    data = os.read(self._fd, 1 << 16)
                    self.received += data
                    self._stream.feed(data)

    def quit(self):
        """Press `q`, and return the exit status."""
        self.send("q")
        deadline = time.monotonic() + 20
        while self.process.poll() is None and time.monotonic() < deadline:
            self.pause(0.02)
        return self.process.poll()
