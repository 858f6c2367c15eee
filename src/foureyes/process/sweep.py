"""Find and end a tree without the kernel's help: on macOS, and wherever the keepers are lost.

A process belongs to the tree if it is a known instance, carries the tree's marker in its environment, descends from
one that belongs, or shares the tree's session. One that sheds all of these is missed, so the best grade is `swept`.
"""

import os
import signal
import sys
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

import psutil

from .identity import Instances, birth_of, is_alive, name_of, send_signal
from .receipt import Member, Receipt

KILL_SECONDS = 1.0
POLL_SECONDS = 0.005
SETTLE_SECONDS = 0.25
MAX_LISTINGS = 20
# Only Linux shows an exec halfway, and the others call nearly every process running.
BUSY = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP) if sys.platform == "linux" else ()

if sys.platform == "win32":
    STOP = CONT = None
    KILL = signal.SIGTERM
else:
    STOP, CONT, KILL = signal.SIGSTOP, signal.SIGCONT, signal.SIGKILL


@dataclass(frozen=True)
class Sighting:
    """What one scan saw of one process."""

    birth: str
    parent: int | None
    session: int | None
    marked: bool


class Sweep:
    """One tree to be ended. `members` grows with what scans find, so a later attempt loses no one."""

    def __init__(self, marker: str, keepers: Instances, members: Instances | None = None) -> None:
        self._marker = marker
        self._keepers = keepers
        self.members = {} if members is None else members
        self._names: dict[int, str] = {}

    def run(self, grace: float) -> Receipt:
        """TERM, then KILL after `grace`, until a scan finds nothing or time is up."""
        try:
            survivors = self._end_members(grace) or self._dismiss_keepers()
        except OSError as error:
            return Receipt("unconfirmed", reason=f"the search for its processes failed ({error})")
        return Receipt(
            "unconfirmed" if survivors else "swept",
            killed=tuple(Member(pid, name) for pid, name in self._names.items() if pid not in survivors),
            survivors=tuple(Member(pid, self._names.get(pid) or name_of(pid)) for pid in survivors),
        )

    def _end_members(self, grace: float) -> Instances:
        found = self._scan()
        deadline = time.monotonic() + grace
        while found and time.monotonic() < deadline:
            _terminate(found, deadline)
            found = self._scan()
        deadline = time.monotonic() + KILL_SECONDS
        while found:
            _signal_all(self._freeze(found, deadline), KILL)
            _outlasting(self.members, max(deadline, time.monotonic() + KILL_SECONDS / 2))
            found = self._scan()
            if time.monotonic() >= deadline:
                break
        return found

    def _dismiss_keepers(self) -> Instances:
        """Keepers are never killed: one that won't leave still has a child that our scans miss."""
        others = {pid: birth for pid, birth in self._keepers.items() if pid != os.getpid()}
        return _terminate(others, time.monotonic() + KILL_SECONDS)

    def _freeze(self, found: Instances, deadline: float) -> Instances:
        """Stop the tree until a scan finds nobody new, so that no one is born, or orphaned, behind our back."""
        frozen: Instances = {}
        while STOP and found.keys() - frozen.keys() and time.monotonic() < deadline:
            _signal_all(found, STOP)
            frozen |= found
            found = self._scan()
        return frozen | found

    def _scan(self) -> Instances:
        """The members that ran at some time during the scan. One that has gone since may have left a child."""
        known = self._keepers | self.members
        found = {pid: birth for pid, birth in known.items() if is_alive(pid, birth)}
        spared = {os.getpid(), *(pid for pid, birth in self._keepers.items() if found.get(pid) == birth)}
        seen = _look_at_every_process(self._marker)
        children, sessions = defaultdict(list), defaultdict(list)
        for pid, sighting in seen.items():
            children[sighting.parent].append(pid)
            sessions[sighting.session].append(pid)

        found |= {pid: sighting.birth for pid, sighting in seen.items() if sighting.marked}
        pending = list(found)
        while pending:
            pid = pending.pop()
            # Only an instance that held its pid from before we looked until now can lend relatives.
            if pid not in seen or not is_alive(pid, found[pid]):
                continue
            if pid not in spared and pid not in self._names:
                self._names[pid] = name_of(pid)
            session = seen[pid].session
            for relative in (*children[pid], *(sessions.pop(session, ()) if session in known else ())):
                if relative not in found:
                    found[relative] = seen[relative].birth
                    pending.append(relative)

        found = {pid: birth for pid, birth in found.items() if pid not in spared}
        self.members |= found
        return found


def _look_at_every_process(marker: str) -> dict[int, Sighting]:
    """Look until no pid is new, or a member could fork and exit while we look at the others."""
    seen: dict[int, Sighting] = {}
    listed: set[int] = set()
    deadline = time.monotonic() + SETTLE_SECONDS
    for _ in range(MAX_LISTINGS):
        if not (new := set(psutil.pids()) - listed):
            break
        listed |= new
        # All births come first, so that none is of a later process than the one that a child names as its parent.
        births = {}
        for pid in new:
            with suppress(PermissionError):
                births[pid] = birth_of(pid)
        for pid, birth in births.items():
            with suppress(psutil.NoSuchProcess, ProcessLookupError):
                if birth is not None:
                    process = psutil.Process(pid)
                    seen[pid] = Sighting(birth, *_parent_and_session(process), _carries(process, marker, deadline))
    return seen


def _parent_and_session(process: psutil.Process) -> tuple[int | None, int | None]:
    # Windows has no such sessions, and goes on naming a dead parent after its pid is reused.
    if sys.platform != "win32":
        with suppress(psutil.AccessDenied, PermissionError):
            return process.ppid(), os.getsid(process.pid)
    return None, None


def _carries(process: psutil.Process, marker: str, deadline: float) -> bool:
    try:
        # In the middle of an exec the environment reads as empty, so wait for a busy process to settle.
        while not (environment := process.environ()):
            if process.status() not in BUSY or process.pid == os.getpid() or time.monotonic() >= deadline:
                return marker in process.environ()
            time.sleep(POLL_SECONDS)
    except (psutil.AccessDenied, psutil.ZombieProcess, OSError):  # Systems have many ways to keep it from us.
        return False
    return marker in environment


def _signal_all(instances: Instances, number: int) -> None:
    for pid, birth in instances.items():
        send_signal(pid, birth, number)


def _terminate(instances: Instances, deadline: float) -> Instances:
    _signal_all(instances, signal.SIGTERM)
    if CONT:
        _signal_all(instances, CONT)  # A stopped process can't act on TERM.
    return _outlasting(instances, deadline)


def _outlasting(instances: Instances, deadline: float) -> Instances:
    """Wait for the instances to go, and return those that are still there at the deadline."""
    while True:
        instances = {pid: birth for pid, birth in instances.items() if is_alive(pid, birth)}
        if not instances or time.monotonic() >= deadline:
            return instances
        time.sleep(POLL_SECONDS)
