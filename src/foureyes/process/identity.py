"""Tell a process from a later one with the same pid.

An instance is a pid and a birth. The keeper imports this module, so it imports almost nothing itself.
"""

import os
import sys

Instances = dict[int, str]

# Fields of /proc/PID/stat, counted from the one after the name.
STATE, THREADS, START_TIME = 0, 17, 19


def is_alive(pid: int, birth: str) -> bool:
    """Whether that very instance still runs."""
    current = birth_of(pid)
    # A birth has a second part only where a pidfd was to be had, so compare the parts that both have.
    return current is not None and all(a == b for a, b in zip(birth.split("/"), current.split("/"), strict=False))


def current_boot() -> str:
    """The boot that births are counted from. Outside Linux they are times of day, which no two boots share."""
    if sys.platform != "linux":
        return ""
    with open("/proc/sys/kernel/random/boot_id") as file:
        return file.read().strip()


def current_namespace() -> str:
    """The namespace in which pids mean what they mean to us."""
    return os.readlink("/proc/self/ns/pid") if sys.platform == "linux" else ""


if sys.platform == "linux":

    def birth_of(pid: int) -> str | None:
        """When the process with this pid was born, or None if none runs. A zombie doesn't run."""
        try:
            with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
                stat = file.read().rpartition(b")")[2].split()
        except (FileNotFoundError, ProcessLookupError):
            return None
        if stat[STATE] in b"ZX" and int(stat[THREADS]) <= 1:
            return None
        ticks = stat[START_TIME].decode()
        pidfd = _open_pidfd(pid)
        if pidfd is None:
            return ticks
        # A tick is 10 ms, time enough to reuse a pid. Since Linux 6.9 a pidfd's inode is never reused.
        serial = os.fstat(pidfd).st_ino
        os.close(pidfd)
        return f"{ticks}/{serial}"

    def send_signal(pid: int, birth: str, number: int) -> None:
        """Signal that very instance, if it still runs and we may."""
        import signal

        pidfd = _open_pidfd(pid)
        try:
            if not is_alive(pid, birth):
                return
            if pidfd is None:
                os.kill(pid, number)
            else:
                signal.pidfd_send_signal(pidfd, number)
        except (ProcessLookupError, PermissionError):
            pass
        finally:
            if pidfd is not None:
                os.close(pidfd)

    def name_of(pid: int) -> str:
        try:
            with open(f"/proc/{pid}/comm", "rb", buffering=0) as file:
                return file.read().decode(errors="replace").removesuffix("\n")
        except OSError:
            return ""

    def _open_pidfd(pid: int) -> int | None:
        try:
            return os.pidfd_open(pid)
        except (AttributeError, OSError):  # Some Python builds lack it, and some sandboxes refuse it.
            return None

elif sys.platform == "win32":
    from .kernel32 import birth_of as birth_of
    from .kernel32 import name_of as name_of
    from .kernel32 import send_signal as send_signal

else:

    def birth_of(pid: int) -> str | None:
        """When the process with this pid was born, or None if none runs. A zombie doesn't run."""
        import psutil

        try:
            process = psutil.Process(pid)
            if process.status() == psutil.STATUS_ZOMBIE:
                return None
            return str(round(process.create_time() * 1_000_000))
        except psutil.NoSuchProcess:
            return None
        except psutil.AccessDenied as error:
            raise PermissionError(f"may not inspect process {pid}") from error

    def send_signal(pid: int, birth: str, number: int) -> None:
        """Signal that very instance, if it still runs and we may."""
        try:
            if is_alive(pid, birth):
                os.kill(pid, number)
        except OSError:
            pass

    def name_of(pid: int) -> str:
        import psutil

        try:
            return psutil.Process(pid).name()
        except psutil.Error:
            return ""
