"""The keeper: a small process that stands between an owner and its child on Linux and macOS.

It starts the child on its own standard streams, and retires the whole tree when the owner says so, when the owner
dies, or when the child exits. On Linux it adopts every orphan, so the kernel can prove that the tree is empty, and
it forks once, so that losing either twin still ends in that proof. Elsewhere it sweeps.

It talks to its owner over three pipes:

    orders    the marshalled command; later, to stop, the seconds of grace
    reports   "keeper PID BIRTH" from an inner twin; "started PID BIRTH" or "failed ERRNO"; "exited CODE"
    verdict   "killed PID NAME" for each, then "proven" or "swept"

Every spawn waits for this module's imports, so there are few.
"""

import marshal
import os
import select
import sys
import time

from .identity import birth_of

if sys.platform == "linux":
    from .reaper import Reaper, adopt_orphans

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from collections.abc import Callable
else:
    import _signal as signal  # `signal` itself imports enum, which would add half to our start-up.

assert sys.platform != "win32"

STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP}
WAKING_SIGNALS = {signal.SIGCHLD, signal.SIGCONT, *STOP_SIGNALS}
IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)
# Only Linux tells us when our parent dies. Elsewhere the orders pipe does, unless the owner's forks hold it open.
PARENT_CHECK_SECONDS = 1.0


class Keeper:
    def __init__(self, owner: int, orders: int, reports: int, verdict: int, command_size: int) -> None:
        self.parent = owner
        self.orders, self.reports, self.verdict = map(_make_private, (orders, reports, verdict))
        command = marshal.loads(_read_exactly(self.orders, command_size))
        self.argv, self.env, self.marker, self.grace, self.import_path = command
        self.root = 0
        self.root_exited = False

    def run(self) -> None:
        # Signals stay pending until each twin has a pipe of its own to hear them on.
        signal.pthread_sigmask(signal.SIG_SETMASK, WAKING_SIGNALS)
        for number in WAKING_SIGNALS:
            signal.signal(number, lambda *_: None)
        if sys.platform == "linux" and adopt_orphans(b"foureyes-guard"):
            self.keep_as_twins()
        else:
            self.keep_by_sweeping()

    if sys.platform == "linux":

        def keep_as_twins(self) -> None:
            root_in, root_out = os.pipe()
            outer = os.getpid()
            if inner := os.fork():
                os.close(root_out)
                if self.guard(inner):
                    return
                orphans = Reaper(int(os.read(root_in, 32) or 0), self.report_exit, self.pause)
            else:
                self.parent = outer
                os.setsid()
                adopt_orphans(b"foureyes-keeper")
                _write(self.reports, f"keeper {os.getpid()} {birth_of(os.getpid())}\n")
                self.start_root()
                _write(root_out, str(self.root))
                orphans = Reaper(self.root, self.report_exit, self.pause)
                self.wait_for_the_end(orphans.reap)
            self.give_verdict("proven", orphans.retire(self.grace))

    def guard(self, inner: int) -> bool:
        """Be the outer twin: keep the inner one running until it exits. Return whether it finished its work."""
        self.listen()
        _release_streams()
        asked_to_stop = False
        while True:
            changed, status = os.waitpid(inner, os.WNOHANG | os.WUNTRACED)
            if changed and not os.WIFSTOPPED(status):
                return status == 0
            if changed:
                os.kill(inner, signal.SIGCONT)
            if asked_to_stop or os.getppid() != self.parent:
                os.kill(inner, signal.SIGTERM)
            asked_to_stop = self.pause(None)

    def keep_by_sweeping(self) -> None:
        sys.path += self.import_path
        from .sweep import Sweep

        self.start_root()

        def reap() -> None:
            if not self.root_exited:
                exited, status = os.waitpid(self.root, os.WNOHANG)
                if exited:
                    self.report_exit(os.waitstatus_to_exitcode(status))

        self.wait_for_the_end(reap)
        receipt = Sweep(self.marker, keepers={os.getpid(): birth_of(os.getpid()) or ""}).run(self.grace)
        if receipt.grade == "swept":
            reap()
            self.give_verdict("swept", {member.pid: member.name for member in receipt.killed})

    def start_root(self) -> None:
        self.listen()
        error_in, error_out = os.pipe()
        self.root = os.fork()
        if not self.root:
            try:
                # Its own group, but our session: while we live, nobody else's processes can bear that number.
                os.setpgid(0, 0)
                for number in IGNORED_BY_PYTHON:
                    signal.signal(number, signal.SIG_DFL)
                os.execvpe(self.argv[0], self.argv, self.env)
            except OSError as error:
                _write(error_out, str(error.errno))
            finally:
                os._exit(127)
        os.close(error_out)
        birth = birth_of(self.root)
        _release_streams()
        errno = os.read(error_in, 32)
        if errno:
            os.waitpid(self.root, 0)
            self.root_exited = True
        _write(self.reports, f"failed {int(errno)}\n" if errno else f"started {self.root} {birth or ''}\n")

    def wait_for_the_end(self, reap: "Callable[[], object]") -> None:
        """Return when it is time for TERM: the root or our parent is gone, or a stop's first grace has run out."""
        ordered = False
        while not ordered:
            if self.root_exited or self.pause(0) or os.getppid() != self.parent:
                return
            reap()
            if not self.root_exited:
                ordered = self.orders in select.select([self.orders, self.signals], [], [], PARENT_CHECK_SECONDS)[0]
        if order := os.read(self.orders, 32):
            self.grace = float(order.split()[0])
            deadline = time.monotonic() + self.grace
            while not self.root_exited and (left := deadline - time.monotonic()) > 0:
                self.pause(left)
                reap()

    def listen(self) -> None:
        self.signals, wakeup = os.pipe()
        os.set_blocking(wakeup, False)
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())

    def pause(self, seconds: float | None) -> bool:
        """Sleep until a signal comes or the time is up. Return whether a signal asked us to stop."""
        if not select.select([self.signals], [], [], seconds)[0]:
            return False
        return not STOP_SIGNALS.isdisjoint(os.read(self.signals, 65536))

    def report_exit(self, code: int) -> None:
        self.root_exited = True
        _write(self.reports, f"exited {code}\n")

    def give_verdict(self, grade: str, killed: dict[int, str]) -> None:
        lines = [f"killed {pid} {' '.join(name.split())}" for pid, name in killed.items()]
        # The first newline ends whatever a lost twin left half written.
        _write(self.verdict, "\n".join(["", *lines, grade, ""]))


def _make_private(fd: int) -> int:
    """Move a descriptor to a low number, as select needs, and keep it from the child."""
    private = os.dup(fd)
    os.close(fd)
    return private


def _read_exactly(fd: int, size: int) -> bytes:
    data = b""
    while chunk := os.read(fd, size - len(data)):
        data += chunk
    return data


def _write(fd: int, text: str) -> None:
    data = text.encode(errors="replace")
    try:
        while data:
            data = data[os.write(fd, data) :]
    except BrokenPipeError:
        pass  # The owner is gone. The work remains.


def _release_streams() -> None:
    """Leave the child's pipes to the child, so that they close when its tree closes them."""
    null = os.open(os.devnull, os.O_RDWR)
    for fd in (0, 1, 2):
        os.dup2(null, fd)
    os.close(null)


def main() -> None:
    keeper = Keeper(*map(int, sys.argv[1:]))
    try:
        keeper.run()
    except OSError as error:
        _write(keeper.reports, f"failed {error.errno}\n")
        os._exit(1)
    os._exit(0)
