"""The owner's side of a tree on Linux and macOS, where a keeper holds it."""

from __future__ import annotations

import errno
import marshal
import os
import select
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from io import BufferedReader, FileIO

from .identity import Instances, birth_of, send_signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .launching import Command
    from .receipt import Receipt

assert sys.platform != "win32"

# The keeper imports this package under its last name, so that it runs nothing of the one above.
PARENT_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
BOOTSTRAP = "import sys; sys.path.append(sys.argv.pop()); from process.keeper import main; sys.path.pop(); main()"
# How long the keepers get after KILL before we take over, and how often we wake them if they were stopped.
VERDICT_SECONDS = 2.0
NUDGE_SECONDS = 0.1


class Tree:
    """A child and all its descendants. Every method blocks."""

    def __init__(self, command: Command, marker: str) -> None:
        self.marker = marker
        self.keepers: Instances = {}
        self.members: Instances = {}
        self._program = command.argv[0]
        self._retiring = threading.Lock()
        self._receipt: Receipt | None = None
        self._heard = b""
        if sys.platform == "linux" and os.readlink("/proc/self") != str(os.getpid()):
            raise OSError(errno.ENOTSUP, "/proc belongs to another pid namespace: mount this one's own")
        argv = list(map(os.fsencode, command.argv))
        env = {os.fsencode(name): os.fsencode(value) for name, value in command.env.items()} | {marker.encode(): b"1"}
        import_path = [str(folder) for folder in sys.path if os.path.isabs(folder)]
        orders = marshal.dumps((argv, env, marker, command.grace, import_path))

        with ExitStack() as ours, ExitStack() as theirs:

            def pipe(reader: ExitStack, writer: ExitStack) -> tuple[FileIO, FileIO]:
                read_end, write_end = os.pipe()
                return reader.enter_context(FileIO(read_end, "r")), writer.enter_context(FileIO(write_end, "w"))

            stdin, self.stdin = pipe(theirs, ours)
            self.stdin.write(command.first_input)
            self.stdout, stdout = pipe(ours, theirs)
            self.stderr: FileIO | None = None
            stderr = stdout
            if not command.merge_stderr:
                self.stderr, stderr = pipe(ours, theirs)
            keeper_orders, self._orders = pipe(theirs, ours)
            reports, keeper_reports = pipe(ours, theirs)
            self._verdict, keeper_verdict = pipe(ours, theirs)
            fds = [end.fileno() for end in (keeper_orders, keeper_reports, keeper_verdict)]
            arguments = [*map(str, (os.getpid(), *fds, len(orders))), PARENT_FOLDER]
            self._keeper = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", BOOTSTRAP, *arguments],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                pass_fds=fds,
                cwd=command.cwd,
                start_new_session=True,
            )
            # Until it has its orders the keeper has started nothing, so killing it undoes everything.
            ours.callback(self._keeper.wait)
            ours.callback(self._keeper.kill)
            theirs.close()
            if birth := birth_of(self._keeper.pid):
                self.keepers[self._keeper.pid] = birth
            self._order(orders)
            ours.pop_all()
        self._reports = BufferedReader(reports)

    def wait_started(self) -> int:
        """Return the root's pid once it runs the program, or raise what kept it from that."""
        for line in self._reports:
            match line.decode().split():
                case ["keeper", pid, birth]:
                    self.keepers = self.keepers | {int(pid): birth}
                case ["started", pid, *births]:  # A root that has already exited has none.
                    self.members = self.members | {int(pid): birth for birth in births}
                    return int(pid)
                case ["failed", number]:
                    self._reports.close()
                    raise OSError(int(number), os.strerror(int(number)), self._program)
        self._reports.close()
        raise OSError(errno.ECHILD, "The keeper process ended before it could start the program", self._program)

    def wait_exited(self) -> int:
        """Return the root's exit code, or minus the signal that ended it."""
        with self._reports:
            for line in self._reports:
                if line.startswith(b"exited "):
                    return int(line.split()[1])
        # The keepers are lost, and the exit code with them. Nothing would end the tree if we died now.
        self.retire(0)
        return -signal.SIGKILL

    def retire(self, grace: float) -> Receipt:
        """Give the root `grace` to exit, give the tree `grace` after TERM, then KILL it. Can be tried again."""
        with self._retiring:
            if self._receipt is not None:
                return self._receipt
            self._order(f"{grace}\n".encode())
            receipt = self._hear_verdict(time.monotonic() + 2 * grace + VERDICT_SECONDS) or self._sweep()
            if receipt.grade != "unconfirmed":
                self._receipt = receipt
                self._keeper.wait()
                self._orders.close()
                self._verdict.close()
            return receipt

    def abandon_streams(self) -> None:
        """Close what would otherwise be read to its end."""
        for stream in (self.stdin, self.stdout, self.stderr, self._reports):
            if stream is not None:
                stream.close()

    def _order(self, data: bytes) -> None:
        with suppress(BrokenPipeError):
            while data:
                data = data[self._orders.write(data) :]

    def _hear_verdict(self, deadline: float) -> Receipt | None:
        from .receipt import Member, Receipt

        poll = select.poll()
        poll.register(self._verdict, select.POLLIN)
        while True:
            if poll.poll(NUDGE_SECONDS * 1000):
                if not (chunk := self._verdict.read(65536)):
                    break
                self._heard += chunk
            elif time.monotonic() < deadline:
                for pid, birth in self.keepers.items():
                    with suppress(OSError):
                        send_signal(pid, birth, signal.SIGCONT)
            else:
                return None
        killed = []
        for line in self._heard.decode(errors="replace").split("\n"):
            match line.split(" ", 2):
                case ["killed", number, name]:
                    killed.append(Member(int(number), name))
                case ["proven" | "swept" as grade]:
                    return Receipt("proven" if grade == "proven" else "swept", tuple(killed))
        return None

    def _sweep(self) -> Receipt:
        from .sweep import Sweep

        return Sweep(self.marker, self.keepers, self.members).run(grace=0)
