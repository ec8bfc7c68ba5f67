"""Keeping two jobs from one output, and cleaning up when the process is told to end."""

from __future__ import annotations

import errno
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_TERMINATING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def locking(lock_file: str, name: str) -> Iterator[None]:
    """Hold a lock, or raise an OSError about `name` if another job has it.

    The system releases the lock of a process that dies, so a file that is left blocks nobody.
    """
    with unwinding_on_termination():
        while True:
            with open(os.open(lock_file, os.O_RDWR | os.O_CREAT, 0o666), "r+b") as file:
                if not _try_lock(file.fileno()):
                    problem = "another job is writing it; wait for that job, or choose another name"
                    raise OSError(errno.EBUSY, problem, name)
                if not _is_still_named(file.fileno(), lock_file):
                    continue  # Its last holder removed it after we had opened it.
                try:
                    yield
                finally:
                    if sys.platform == "win32":  # Windows cannot remove an open file.
                        file.close()
                    with suppress(OSError):
                        os.remove(lock_file)
                return


@contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """On SIGTERM or SIGHUP, run the block's clean-up, and then let the signal end the process.

    A program that handles or ignores a signal itself keeps its own way. Python can handle signals
    only on its main thread, so on other threads this does nothing.
    """
    owner, received = os.getpid(), []

    def unwind(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        if os.getpid() != owner:  # A forked child has nothing to clean up.
            signal.raise_signal(number)
        received.append(number)
        raise SystemExit(128 + number)

    try:
        with suppress(ValueError):
            for number in _TERMINATING:
                if signal.getsignal(number) == signal.SIG_DFL:
                    signal.signal(number, unwind)
        yield
    finally:
        for number in _TERMINATING:
            if signal.getsignal(number) is unwind:
                signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        # Any other error is from a file system without locks, where jobs must still run.
        return not isinstance(error, BlockingIOError | PermissionError)
    return True


def _is_still_named(descriptor: int, path: str) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), os.stat(path))
    except FileNotFoundError:
        return False
