"""Who wrote a run, and whether that process still lives."""

import os

from tracetui.spans.span import Writer


def this_writer() -> Writer:
    """The calling process."""
    pid = os.getpid()
    return Writer(os.uname().nodename, _pid_namespace(), pid, _started(pid) or 0.0)


def is_alive(writer: Writer | None) -> bool | None:
    """Whether `writer` runs; None if that cannot be told from here."""
    if writer is None or (writer.host, writer.namespace) != (os.uname().nodename, _pid_namespace()):
        return None
    try:
        started = _started(writer.pid)
    except PermissionError:
        return None
    # A process that started at another time has only inherited the pid.
    return started is not None and abs(started - writer.started) < 1.5


def _pid_namespace() -> str | None:
    try:
        return str(os.stat("/proc/self/ns/pid").st_ino)
    except OSError:
        return None


def _started(pid: int) -> float | None:
    """Seconds from boot to the start of a live process, which a change of the clock leaves alone."""
    import psutil  # slow to import, and most logs have no open run

    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        return round(process.create_time() - psutil.boot_time(), 2)
    except psutil.AccessDenied as error:
        raise PermissionError from error
    except (psutil.NoSuchProcess, ValueError, OverflowError):
        return None
