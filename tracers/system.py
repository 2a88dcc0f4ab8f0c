"""What differs between Windows and POSIX for a writer. `spans/model/system.py` is for readers.

Programs replace the functions of `os`: tests mock them, pyfakefs fakes them, and `langgraph dev`
makes them raise in its event loop. Hence `native`, the built-in module that `os` takes them from.
"""

import contextlib
import errno
import os
import signal
import stat
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec, module_from_spec
from io import FileIO
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from tracetui.tracers.signals import reraise_if_from_signal

if TYPE_CHECKING:
    from subprocess import Popen

    native = os
else:
    native = __import__(os.name)

KEEPS_FILES_OPEN = sys.platform != "win32"
"""On Windows an open file cannot be replaced, nor its folder moved, and on some disks it keeps its
name after it is deleted. So there a log is open only while an event is written."""


def unpatched(name: str) -> Any:
    """A second copy of a module that is written in C. gevent makes the first one's calls yield."""
    spec = find_spec(name)
    assert spec and spec.loader
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


def file_type(path: str) -> int | None:
    """Such as `stat.S_IFDIR`; None if nothing is there."""
    try:
        return stat.S_IFMT(native.stat(path).st_mode)
    except OSError as error:
        reraise_if_from_signal(error)
        return None


def make_folder_for(path: str) -> None:
    for folder in map(str, reversed(PurePath(path).parents)):
        if file_type(folder) is None:  # Windows refuses to make a drive's root
            with contextlib.suppress(FileExistsError):
                native.mkdir(folder)


def read_file(path: str) -> bytes:
    """Tests also mock `open`, and `langgraph dev` forbids buffered reads."""
    with FileIO(path) as file:
        return file.readall()


if sys.platform == "win32":
    import _winapi
    import ctypes
    import msvcrt
    from ctypes.wintypes import HANDLE

    from tracetui.spans.model.system import kernel32, open_shared

    STOP_SIGNALS = (signal.SIGINT, signal.SIGBREAK)

    _APPEND_DATA, _CREATE_NEW, _OPEN_ALWAYS, _PIPE_NOWAIT = 4, 1, 4, 1
    _SHARING_VIOLATION = 32
    _FROM_1601_TO_1970 = 116_444_736_000_000_000  # in ticks of 100 ns
    # A lock bars reading, so each is on a byte that is far beyond the end of any file.
    _ROTATING, _APPENDING = (0, 1 << 30, 1, 0), (1, 1 << 30, 1, 0)
    # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only `LimitFlags` is set.
    _EXTENDED_LIMITS, _LIMITS_WORDS, _FLAGS_OFFSET = 9, 18 if sys.maxsize > 2**32 else 28, 16
    _KILL_ON_CLOSE_BUT_NO_DESCENDANTS = 0x3000
    # As they read elsewhere, so that two systems' runs compare. Windows' own are in any language.
    _NETWORK_ERRORS = {10048: "Address already in use", 10060: "Connection timed out"}
    _NETWORK_ERRORS |= dict.fromkeys([10061, 1225], "Connection refused")
    _NETWORK_ERRORS |= dict.fromkeys([10054, 64], "Connection reset by peer")
    _PATIENCE = 2.0
    _in_vain: set[object] = set()

    def _security_attributes(sddl: str) -> object:
        convert = ctypes.WinDLL("advapi32").ConvertStringSecurityDescriptorToSecurityDescriptorW
        descriptor = ctypes.c_size_t()
        convert(sddl, 1, ctypes.byref(descriptor), None)
        return (ctypes.c_size_t * 3)(3 * ctypes.sizeof(descriptor), descriptor, False)

    # For the system, administrators and the owner, as Python's own private folders are.
    _PRIVATE = _security_attributes("D:P(A;;FA;;;SY)(A;;FA;;;BA)(A;;FA;;;S-1-3-4)")

    def at_fork(**_: Callable[[], object]) -> None:
        pass

    def block_signals() -> None:
        pass

    def time_ns() -> int:
        """`time.time_ns` ticks 64 times a second before Python 3.13: too few to order runs."""
        ticks = ctypes.c_int64()
        kernel32.GetSystemTimePreciseAsFileTime(ctypes.byref(ticks))
        return (ticks.value - _FROM_1601_TO_1970) * 100

    def absolute(path: str | os.PathLike[str]) -> str:
        return str(native._getfullpathname(os.path.expanduser(path)))  # type: ignore[attr-defined]

    def is_stream(path: str) -> bool:
        """By its name: a look at a named pipe would use up its reader's connection."""
        return path.startswith("\\\\.\\")

    def real_path(path: str) -> str:
        return path if is_stream(path) else os.path.realpath(path)

    def create(path: str) -> int:
        return open_shared(path, _winapi.GENERIC_WRITE, _CREATE_NEW, _PRIVATE)

    def open_to_append(path: str) -> int:
        """With no right but to append, each write goes to the end. `O_APPEND` only seeks there."""
        deadline = _deadline(path)
        while True:
            try:
                fd = open_shared(path, _winapi.GENERIC_READ | _APPEND_DATA, _OPEN_ALWAYS, _PRIVATE)
            except PermissionError as error:  # perhaps a backup, which bars writers for a moment
                if error.winerror != _SHARING_VIOLATION or not _waited(path, deadline):
                    raise
            else:
                _in_vain.discard(path)
                return fd

    def append(fd: int, lines: bytes, /) -> int:
        """Only a local disk keeps two appends apart by itself; the lock is for shares and Wine."""
        handle, deadline = _handle(fd), _deadline(_APPENDING)
        while not kernel32.LockFile(handle, *_APPENDING):
            if not _waited(_APPENDING, deadline):  # its holder is suspended, as in a debugger
                return native.write(fd, lines)
        try:
            _in_vain.discard(_APPENDING)
            return native.write(fd, lines)
        finally:
            kernel32.UnlockFile(handle, *_APPENDING)

    def _deadline(obstacle: object) -> float:
        """Only the first event waits for an obstacle that stays."""
        return 0.0 if obstacle in _in_vain else time.monotonic() + _PATIENCE

    def _waited(obstacle: object, deadline: float) -> bool:
        if time.monotonic() > deadline:
            _in_vain.add(obstacle)
            return False
        kernel32.Sleep(1)
        return True

    def _handle(fd: int) -> HANDLE:
        return HANDLE(msvcrt.get_osfhandle(fd))

    def try_lock(fd: int) -> bool:
        return bool(kernel32.LockFile(_handle(fd), *_ROTATING))

    def unlock(fd: int) -> None:
        kernel32.UnlockFile(_handle(fd), *_ROTATING)

    def replace(path: str, target: str) -> None:
        """A target that is being read cannot be replaced, but it can be moved aside and deleted."""
        try:
            native.replace(path, target)
        except PermissionError as error:
            if error.winerror == _SHARING_VIOLATION or not os.path.isfile(target):
                raise
            aside = os.path.join(os.path.dirname(target), f".tracetui-{os.urandom(4).hex()}")
            native.rename(target, aside)
            native.rename(path, target)
            native.unlink(aside)

    def is_in_use(error: OSError) -> bool:
        return error.winerror == _SHARING_VIOLATION

    def cause_of(error: OSError) -> str:
        number = error.winerror or error.errno or 0
        if error.winerror or number > 10_000:  # Winsock's, which the C runtime has no text for
            return _NETWORK_ERRORS.get(number) or ctypes.FormatError(number)
        return os.strerror(number)

    def disk_space(fd: int, path: str) -> tuple[int, int]:
        total, free = native._getdiskusage(os.path.dirname(path))  # type: ignore[attr-defined]
        return free, total

    def open_pipe(path: str) -> int | None:
        try:
            fd = open_shared(path, _winapi.GENERIC_WRITE, _winapi.OPEN_EXISTING)
        except OSError as error:
            if error.errno == errno.ENOENT or error.winerror == _winapi.ERROR_PIPE_BUSY:
                return None
            raise
        with contextlib.suppress(OSError):  # a device
            _winapi.SetNamedPipeHandleState(msvcrt.get_osfhandle(fd), _PIPE_NOWAIT, None, None)
        return fd

    def write_to_pipe(fd: int, data: memoryview, seconds: float) -> int:
        """Each writer has a connection of its own. It takes nothing of a piece that cannot fit."""
        return _winapi.WriteFile(msvcrt.get_osfhandle(fd), data[:4096])[0]

    def stand_in_for(child: "Popen[bytes]") -> int:
        """The child is put in a job, which ends it if this process is killed."""
        for from_the_console in STOP_SIGNALS:  # the child gets these too
            signal.signal(from_the_console, signal.SIG_IGN)
        job = HANDLE(kernel32.CreateJobObjectW(None, None))
        limits = (ctypes.c_size_t * _LIMITS_WORDS)()
        ctypes.c_uint32.from_buffer(limits, _FLAGS_OFFSET).value = _KILL_ON_CLOSE_BUT_NO_DESCENDANTS
        kernel32.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
        kernel32.AssignProcessToJobObject(job, HANDLE(child._handle))  # type: ignore[attr-defined]
        return ctypes.c_int32(child.wait()).value  # `sys.exit` takes a signed number

else:
    import fcntl

    select = unpatched("select")

    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

    at_fork = os.register_at_fork
    time_ns = time.time_ns
    # pyfakefs would replace the bare functions, in whichever module it finds them.
    append = partial(native.write)
    replace = partial(native.replace)

    def block_signals() -> None:
        """Keep them from this thread."""
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())

    def absolute(path: str | os.PathLike[str]) -> str:
        path = os.path.expanduser(path)
        whole = path if os.path.isabs(path) else os.path.join(native.getcwd(), path)
        return os.path.normpath(whole)

    def is_stream(path: str) -> bool:
        return file_type(path) not in (None, stat.S_IFREG, stat.S_IFDIR)

    def real_path(path: str) -> str:
        return os.path.realpath(path)

    def create(path: str) -> int:
        """A new file, which only its owner may read. Raises `FileExistsError`."""
        return native.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)

    def open_to_append(path: str) -> int:
        """And to read. If there is no file, it makes one as `create` does."""
        return native.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o600)

    def try_lock(fd: int) -> bool:
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False

    def unlock(fd: int) -> None:
        fcntl.flock(fd, fcntl.LOCK_UN)

    def is_in_use(error: OSError) -> bool:
        """Whether a file could not be renamed because another program has it open."""
        return False

    def cause_of(error: OSError) -> str:
        """In the system's own words. A library's may quote an address."""
        return os.strerror(error.errno or 0)

    def disk_space(fd: int, path: str) -> tuple[int, int]:
        """The free bytes, and all of them."""
        disk = native.fstatvfs(fd)
        return disk.f_bavail * disk.f_frsize, disk.f_blocks * disk.f_frsize

    def open_pipe(path: str) -> int | None:
        """None if it has no reader yet."""
        try:  # not for reading too, or the program's own writes would never see a broken pipe
            return native.open(path, os.O_WRONLY | os.O_NONBLOCK | os.O_NOCTTY)
        except OSError as error:
            if error.errno == errno.ENXIO:
                return None
            raise

    def write_to_pipe(fd: int, data: memoryview, seconds: float) -> int:
        """As much as goes in within `seconds`. A lock keeps others out until the rest has too."""
        poll = select.poll()
        poll.register(fd, select.POLLOUT)
        ready = poll.poll(1000 * max(0.0, seconds))
        if ready and ready[0][1] & select.POLLERR:  # a write would raise SIGPIPE
            raise OSError(errno.EPIPE, "its reader has gone")
        written = 0
        if ready and try_lock(fd):
            with contextlib.suppress(BlockingIOError):
                written = native.write(fd, data)
            if written == len(data):
                unlock(fd)
        return written

    def stand_in_for(child: "Popen[bytes]") -> int:
        """Wait for it, and pass on what is meant to stop it. Returns the status to exit with."""
        for from_the_terminal in (signal.SIGINT, signal.SIGQUIT):  # the child gets these too
            signal.signal(from_the_terminal, signal.SIG_IGN)
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda received, _: child.send_signal(received))
        status = child.wait()
        return status if status >= 0 else 128 - status
