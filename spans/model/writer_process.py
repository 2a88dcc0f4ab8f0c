"""Who wrote a run, and whether that process still lives."""

import os
import time
from functools import lru_cache

from tracetui.spans.model.span import Status, Writer
from tracetui.spans.model.system import IS_WINDOWS


def this_writer() -> Writer:
    """The calling process."""
    pid = os.getpid()
    return Writer(_host(), _pid_namespace(), pid, _started(pid) or 0.0)


def is_alive(writer: Writer | None) -> bool | None:
    """Whether `writer` runs; None if that cannot be told from here."""
    return None if writer is None else _is_alive(writer, int(time.monotonic()))


@lru_cache(maxsize=1024)
def _is_alive(writer: Writer, _second: int) -> bool | None:
    if (writer.host, writer.namespace) != (_host(), _pid_namespace()):
        return None
    try:
        started = _started(writer.pid)
    except PermissionError:
        return None
    # A process that started at another time has only inherited the pid.
    return started is not None and abs(started - writer.started) < 1.5


def _host() -> str:
    import socket  # slow to import, like psutil below

    return socket.gethostname()


def _pid_namespace() -> str | None:
    try:
        return str(os.stat("/proc/self/ns/pid").st_ino)
    except OSError:
        return None


def _started(pid: int) -> float | None:
    """When a live process started, in seconds that setting the clock leaves alone.

    They count from boot; on Windows, which moves the time of boot and not this one, from 1970.
    """
    import psutil  # slow to import, and most logs have no open run

    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        return round(process.create_time() - (0 if IS_WINDOWS else psutil.boot_time()), 2)
    except psutil.AccessDenied as error:
        raise PermissionError from error
    except (psutil.NoSuchProcess, ValueError, OverflowError):
        return None


def open_status(writer: Writer | None) -> Status:
    """The status of a span with no end, in a run that has none either."""
    return "unfinished" if is_alive(writer) is False else "running"
