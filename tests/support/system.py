"""What a test does in one way on Windows and in another elsewhere, and what it cannot do there."""

import ctypes
import os
import signal
import subprocess
import sys
import venv

import pytest

WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")

INTERRUPTIBLE = {"creationflags": subprocess.CREATE_NO_WINDOW} if WINDOWS else {}
"""Options of `Popen`, for `press_ctrl_c`: on Windows it goes to all that share a console."""
SPARE_SIGNAL = signal.SIGBREAK if WINDOWS else signal.SIGUSR1

_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
if kernel.AttachConsole(int(sys.argv[1])):
    kernel.SetConsoleCtrlHandler(None, True)
    kernel.GenerateConsoleCtrlEvent(0, 0)
"""

only_on_windows = pytest.mark.skipif(not WINDOWS, reason="only Windows does this")
needs_unlink = pytest.mark.skipif(WINE, reason="Wine does not delete a file while it is open")


def windows_lacks(what):
    return pytest.mark.skipif(WINDOWS, reason=f"Windows has no {what}")


def press_ctrl_c(process):
    if WINDOWS:
        subprocess.run([sys.executable, "-S", "-c", _CTRL_C, str(process.pid)], check=True)
    else:
        process.send_signal(signal.SIGINT)


def hold(path, *, share):
    """Open a file as a Windows program does that bars others. Returns the function to close it."""
    import _winapi

    handle = _winapi.CreateFile(str(path), _winapi.GENERIC_READ, share, 0, 3, 0, 0)
    return lambda: _winapi.CloseHandle(handle)


def is_open_elsewhere(path):
    try:
        hold(path, share=0)()
    except PermissionError:
        return True
    return False


def is_private(path):
    """Whether only its owner may read the file. Python cannot read the access lists of Windows."""
    return WINDOWS or os.stat(path).st_mode & 0o777 == 0o600


def link(path, target):
    """A symbolic link. Wine reports that it has made one, and has not."""
    try:
        path.symlink_to(target)
        path.stat()
    except OSError:
        if not WINDOWS:
            raise
        pytest.skip("this Windows makes no symbolic links")
    return path


def bare_python(folder):
    """One that has no packages."""
    venv.create(folder, symlinks=not WINDOWS)
    return folder / ("Scripts" if WINDOWS else "bin") / "python"
