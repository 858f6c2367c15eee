"""A tree on Windows, where a Job Object holds it. The kernel kills the job if its owner dies."""

# The assertion comes first, as it tells mypy to skip these imports on other systems.
# ruff: noqa: E402
from __future__ import annotations

import sys

assert sys.platform == "win32"

import _winapi
import msvcrt
import os
import subprocess
import threading
import time
from asyncio.windows_utils import PipeHandle, pipe
from contextlib import ExitStack
from io import FileIO
from typing import TYPE_CHECKING

from .commandline import command_line, find_program
from .identity import Instances, birth_of, name_of
from .job import Job
from .receipt import Member, Receipt

if TYPE_CHECKING:
    from .launching import Command

CONSOLE_HOST = "conhost.exe"  # Windows adds it to the job. It is killed with the rest, but isn't news.
KILL_SECONDS = 5.0
POLL_SECONDS = 0.002


class Tree:
    """A child and all its descendants. Every method blocks."""

    def __init__(self, command: Command, marker: str) -> None:
        self.marker = marker
        self.keepers: Instances = {}
        self.members: Instances = {}
        self._retiring = threading.Lock()
        self._receipt: Receipt | None = None
        self._killed: dict[int, Member] = {}

        system_root = os.environ["SYSTEMROOT"]
        # Names are blind to case here, and without SYSTEMROOT most programs can't load their libraries.
        env = {"SYSTEMROOT": system_root} | {name.upper(): value for name, value in command.env.items()}
        program = find_program(command.argv[0], command.cwd, env.get("PATH", os.environ.get("PATH", "")))
        executable, line = command_line(program, command.argv[1:], system_root)

        with ExitStack() as ours, ExitStack() as theirs:
            # asyncio needs our ends overlapped, and reads from stdin's to learn when it closes.
            stdin, our_stdin = pipe(duplex=True, overlapped=(False, True))
            theirs.callback(_winapi.CloseHandle, stdin)
            self.stdin = ours.enter_context(PipeHandle(our_stdin))
            if command.first_input:
                writing, _ = _winapi.WriteFile(our_stdin, command.first_input, overlapped=True)
                writing.GetOverlappedResult(True)
            our_stdout, stdout = pipe(overlapped=(True, False))
            theirs.callback(_winapi.CloseHandle, stdout)
            self.stdout = ours.enter_context(PipeHandle(our_stdout))
            self.stderr: FileIO | None = None
            stderr = stdout
            if not command.merge_stderr:
                read_end, write_end = os.pipe()
                theirs.callback(os.close, write_end)
                self.stderr = ours.enter_context(FileIO(read_end, "r"))
                stderr = msvcrt.get_osfhandle(write_end)
            streams = (stdin, stdout, stderr)
            for handle in streams:
                os.set_handle_inheritable(handle, True)

            self._job = Job()
            ours.callback(self._job.close)
            self._pid, root = self._job.spawn(executable, line, command.cwd, env | {marker: "1"}, streams)
            self._root = subprocess.Handle(root)  # type: ignore[attr-defined]
            if birth := birth_of(self._pid):
                self.members[self._pid] = birth
            ours.pop_all()

    def wait_started(self) -> int:
        return self._pid

    def wait_exited(self) -> int:
        """Return the root's exit code, having retired what it left behind."""
        _winapi.WaitForSingleObject(self._root, _winapi.INFINITE)
        code: int = _winapi.GetExitCodeProcess(self._root)
        self.retire(0)
        with self._retiring:
            self._root.Close()
        return code

    def retire(self, grace: float) -> Receipt:
        """Give the root `grace` to exit, then kill the tree: Windows has no TERM. Can be tried again."""
        with self._retiring:
            if self._receipt is not None:
                return self._receipt
            if not self._root.closed:
                _winapi.WaitForSingleObject(self._root, round(grace * 1000))
            deadline = time.monotonic() + KILL_SECONDS
            while not self._job.is_empty():
                remaining = self._remaining()
                if time.monotonic() >= deadline:
                    killed = tuple(member for pid, member in self._killed.items() if pid not in remaining)
                    return Receipt("unconfirmed", killed, tuple(remaining.values()), "its job isn't empty")
                self._killed |= remaining
                self._job.terminate()
                time.sleep(POLL_SECONDS)
            self._job.close()
            self._receipt = Receipt("proven", tuple(self._killed.values()))
            return self._receipt

    def abandon_streams(self) -> None:
        """Close what would otherwise be read to its end."""
        for stream in (self.stdin, self.stdout, self.stderr):
            if stream is not None:
                stream.close()

    def _remaining(self) -> dict[int, Member]:
        remaining = {}
        for pid in self._job.pids():
            # The job can list a process for a moment after it has exited.
            if (birth := birth_of(pid)) and (name := name_of(pid)) != CONSOLE_HOST:
                remaining[pid] = Member(pid, name)
                self.members = self.members | {pid: birth}
        return remaining
