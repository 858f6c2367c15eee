"""Locks that the kernel drops when their holder dies, and temporary folders that rely on them.

`filelock` would do, but importing it takes longer than a snapshot.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

if sys.platform == "win32":
    import errno
    import msvcrt

    def _acquire(descriptor: int, wait: bool) -> None:
        while True:
            try:
                return msvcrt.locking(descriptor, msvcrt.LK_LOCK if wait else msvcrt.LK_NBLCK, 1)
            except OSError as error:
                if error.errno != errno.EDEADLOCK:  # LK_LOCK gives up after ten seconds.
                    raise
else:
    import fcntl

    def _acquire(descriptor: int, wait: bool) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))


_PREFIX = "foureyes-tree-"


@contextmanager
def locked(file: Path, *, wait: bool = True) -> Iterator[None]:
    """Excludes other threads and processes. Without `wait`, raises OSError if one of them holds the lock."""
    descriptor = os.open(file, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o600)
    try:
        _acquire(descriptor, wait)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def temporary_folder(parent: Path) -> Iterator[Path]:
    """A private folder for the length of the block. If we are killed, the next one in `parent` removes it."""
    remove_abandoned(parent)
    folder = parent / f"{_PREFIX}{os.urandom(8).hex()}"
    lock = folder.with_suffix(".lock")
    try:
        with locked(lock):
            folder.mkdir(0o700)
            yield folder
    finally:
        _remove_if_unlocked(lock)


def remove_abandoned(parent: Path) -> None:
    for name in os.listdir(parent):
        if name.startswith(_PREFIX) and name.endswith(".lock"):
            _remove_if_unlocked(parent / name)


def _remove_if_unlocked(lock: Path) -> None:
    import shutil

    def force(_function: object, path: str, _error: object) -> None:
        if sys.platform == "win32":  # It won't delete a read-only file, and git's objects are.
            os.chmod(path, 0o600)
            os.unlink(path)

    folder = lock.with_suffix("")
    with suppress(OSError):
        with locked(lock, wait=False):
            if folder.exists():
                shutil.rmtree(folder, onerror=force)
        if not folder.exists():
            lock.unlink()
