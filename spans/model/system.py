"""What differs between Windows and POSIX for a reader. `tracers/system.py` is for writers."""

import _thread
import contextlib
import errno
import os
import sys
from collections.abc import Sequence

IS_WINDOWS = sys.platform == "win32"

file_position = _thread.RLock()
"""Hold it to write to a file that `pread` reads: on Windows, the two share the position."""


def user_folder(variable: str, default: str) -> str:
    """Our folder under an XDG variable. platformdirs takes longer to import than a log to read."""
    home = os.environ.get(variable) or (os.environ.get("LOCALAPPDATA") if IS_WINDOWS else None)
    return os.path.join(home or os.path.expanduser(default), "tracetui")


def file_version(found: os.stat_result) -> tuple[int, ...]:
    """It changes with the file. On Windows, `st_ctime` is only when the file was made."""
    return found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


if sys.platform == "win32":
    import _winapi
    import ctypes
    import glob
    import msvcrt
    import nt
    import shutil
    from ctypes.wintypes import DWORD, HANDLE

    EDITOR, PAGER = "notepad", "more"
    TERMINAL = {0: "CONIN$", 1: "CONOUT$"}
    """By descriptor, the devices that Textual reads keys from and draws on."""
    CLOSED_PIPE = (errno.EPIPE, errno.EINVAL)

    _ACCESS_DENIED, _SHARE_READ_WRITE_DELETE = 5, 7
    kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
    kernel32.CreateFileW.restype = HANDLE

    def open_shared(path: str, access: int, disposition: int, security: object = None) -> int:
        """Unlike `os.open`, it lets others rename and delete the file.

        `_winapi.CreateFile` would too, but before Python 3.13 it garbles a name that is not ASCII.
        """
        handle = kernel32.CreateFileW(
            path, DWORD(access), _SHARE_READ_WRITE_DELETE, security, disposition, 0, None
        )
        if handle != HANDLE(-1).value:
            return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)
        code = ctypes.get_last_error()
        if code == _ACCESS_DENIED and os.path.isdir(path):
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), path)
        raise OSError(None, ctypes.FormatError(code).rstrip("."), path, code)

    def open_to_read(path: str, *, wait: bool = True) -> int:
        return open_shared(path, _winapi.GENERIC_READ, _winapi.OPEN_EXISTING)

    def pread(fd: int, size: int, offset: int, /) -> bytes:
        with file_position:
            # Not through `os`, which the traced program may have replaced.
            nt.lseek(fd, offset, os.SEEK_SET)
            return _winapi.ReadFile(msvcrt.get_osfhandle(fd), size)[0]

    def is_readable(pipe: int) -> bool:
        try:
            return bool(_winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe))[0])
        except OSError:  # its writer has gone, or it is a file or the keyboard
            return not os.isatty(pipe)

    def allow_many_files() -> None:
        """The C runtime's limit, of 8,192, is fixed."""

    def expanded(path: str) -> list[str]:
        """Here a shell leaves `~` and wildcards to the program."""
        path = os.path.expanduser(path)
        return [path] if os.path.exists(path) else sorted(glob.glob(path)) or [path]

    def users_shell() -> str:
        import psutil

        with contextlib.suppress(psutil.Error, OSError):
            for parent in psutil.Process().parents():
                name = parent.name().lower().removesuffix(".exe")
                runs_a_batch_file = name == "cmd" and "/c" in map(str.lower, parent.cmdline())
                if name in ("cmd", "powershell", "pwsh", "bash", "zsh") and not runs_a_batch_file:
                    return name
        return "powershell"

    def for_popen(words: Sequence[str]) -> str | list[str]:
        """With the program found as a shell finds it. Windows itself knows only `.exe`, and looks
        beside the running Python before it looks in `PATH`."""
        suffixes = os.environ.get("PATHEXT", "").split(";") if os.path.dirname(words[0]) else []
        names = [words[0] + suffix for suffix in [*suffixes, ""]]
        program = next(filter(None, map(shutil.which, names)), words[0])
        if not program.lower().endswith((".bat", ".cmd")):
            return [program, *words[1:]]
        # cmd.exe reads a batch file's arguments, and would obey an `&` outside quotes.
        return " ".join(
            '"' + word.replace('"', '""') + '"' if not word or {*word} & {*' \t"&|<>^()'} else word
            for word in [program, *words[1:]]
        )

else:
    import resource
    import select

    EDITOR, PAGER = "vi", "less"
    TERMINAL = {0: "/dev/tty", 2: "/dev/tty"}
    CLOSED_PIPE = (errno.EPIPE,)

    def open_to_read(path: str, *, wait: bool = True) -> int:
        """`wait` for the writer of a named pipe."""
        return os.open(path, os.O_RDONLY | (0 if wait else os.O_NONBLOCK))

    pread = os.pread

    def is_readable(pipe: int) -> bool:
        """Whether a read would return at once."""
        return bool(select.select([pipe], [], [], 0)[0])

    def allow_many_files() -> None:
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        most = hard if hard > 0 else max(soft, 10240)
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))

    def expanded(path: str) -> list[str]:
        """The files that an argument names. The shell has seen to that."""
        return [path]

    def users_shell() -> str:
        return "sh"

    def for_popen(words: Sequence[str]) -> str | list[str]:
        return list(words)
