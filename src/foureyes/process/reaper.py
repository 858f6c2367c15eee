"""The Linux proof: adopt every orphan, and end children until the kernel says that there are none.

Only our own unreaped children, and their groups, are ever signalled. The kernel can't reuse such a number.
"""

import os
import sys
import time

from .identity import name_of

assert sys.platform == "linux"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from signal import SIGCONT, SIGKILL, SIGTERM
else:
    from _signal import SIGCONT, SIGKILL, SIGTERM

PR_SET_PDEATHSIG, PR_SET_NAME, PR_SET_CHILD_SUBREAPER = 1, 15, 36
WALL = 0x40000000  # Also wait for children made by a bare clone().
# No signal announces an orphan whose parent wasn't our child, so look again this often.
RESCAN_SECONDS = 0.01
# A process in uninterruptible sleep can outlast KILL for ever. Don't spin on it.
SLOW_RESCAN_SECONDS = 1.0


def adopt_orphans(name: bytes) -> bool:
    """Become the parent of every orphaned descendant, under a name of our own. Return whether the system allows it."""
    try:
        import ctypes

        prctl = ctypes.CDLL(None).prctl
    except (ImportError, OSError):
        return False
    if prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        return False
    prctl(PR_SET_NAME, name, 0, 0, 0)
    # CONT wakes even a stopped keeper, which then sees that its parent has changed.
    prctl(PR_SET_PDEATHSIG, SIGCONT, 0, 0, 0)
    return True


class Reaper:
    """The children of this process, born or adopted."""

    def __init__(self, root: int, on_root_exit: "Callable[[int], None]", pause: "Callable[[float], object]") -> None:
        self._root = root
        self._on_root_exit = on_root_exit
        self._pause = pause
        self._signal = 0
        self._signalled: set[int] = set()
        self._killed: dict[int, str] = {}

    def retire(self, grace: float) -> dict[int, str]:
        """TERM, then KILL after `grace`. Return only once no child is left, with the names of those we ended."""
        kill_at = time.monotonic() + grace
        while self.reap():
            overdue = time.monotonic() - kill_at
            self._signal = SIGTERM if overdue < 0 else SIGKILL
            self._end_children()
            self._pause(RESCAN_SECONDS if overdue < SLOW_RESCAN_SECONDS else SLOW_RESCAN_SECONDS)
        return self._killed

    def reap(self) -> bool:
        """Collect the children that have died. Return whether any child is left."""
        groups_ended = set()
        try:
            while dead := _peek(os.P_ALL, 0):
                pid, code = dead
                # The zombie still holds its group's number. This catches a process that keeps forking to a new pid.
                if self._signal and (group := os.getpgid(pid)) not in groups_ended:
                    groups_ended.add(group)
                    if self._signal == SIGKILL or group not in self._signalled:
                        self._signalled.add(group)
                        self._end(-group)
                if self._signal and code in (-SIGTERM, -SIGKILL):
                    self._list_as_killed(pid)
                if pid == self._root:
                    self._root = 0
                    self._on_root_exit(code)
                os.waitpid(pid, WALL)
        except ChildProcessError:
            return False
        return True

    def _end_children(self) -> None:
        """Signal each child: with its group, if it leads one. TERM is sent only once."""
        groups = _group_of_every_process()
        targets = {pid for pid in groups if _is_living_child(pid)}
        if self._signal == SIGTERM:
            targets -= self._signalled
        self._signalled |= targets
        for pid, group in groups.items():
            if pid in targets or group in targets:
                self._list_as_killed(pid)
        for pid in targets:
            if groups[pid] == pid or groups[pid] not in targets:
                self._end(-pid if groups[pid] == pid else pid)

    def _list_as_killed(self, pid: int) -> None:
        if pid not in self._killed:
            self._killed[pid] = name_of(pid)

    def _end(self, target: int) -> None:
        try:
            os.kill(target, self._signal)
            if self._signal == SIGTERM:
                os.kill(target, SIGCONT)  # A stopped process can't act on TERM.
        except (ProcessLookupError, PermissionError):
            pass


def _peek(kind: int, pid: int) -> tuple[int, int] | None:
    """The pid and exit code of a dead child, which stays unreaped. Raises ChildProcessError if no child matches."""
    dead = os.waitid(kind, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT | WALL)
    if dead is None:
        return None
    return dead.si_pid, dead.si_status if dead.si_code == os.CLD_EXITED else -dead.si_status


def _is_living_child(pid: int) -> bool:
    """Not every kernel has /proc/self/task/*/children, but `waitid` answers only about our own."""
    try:
        return _peek(os.P_PID, pid) is None
    except ChildProcessError:
        return False


def _group_of_every_process() -> dict[int, int]:
    groups = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        try:
            groups[pid] = os.getpgid(pid)
        except (ProcessLookupError, PermissionError):
            continue
    return groups
