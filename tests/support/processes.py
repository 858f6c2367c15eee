"""Checks and faults for tests that start real processes."""

import asyncio
import ctypes
import os
import time
import uuid
from contextlib import asynccontextmanager, contextmanager, suppress

import psutil

PATIENCE_SECONDS = 30
PTRACE_SEIZE, PTRACE_CONT, PTRACE_O_TRACEEXIT, WALL = 0x4206, 7, 0x40, 0x40000000


def running(pid):
    """Whether a process has this pid. A zombie doesn't count."""
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition):
    """Block until something that no event announces has become true."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the condition never became true"
        time.sleep(0.005)


async def eventually(condition):
    await asyncio.to_thread(wait_until, condition)


class Witness:
    """Finds the processes started within a `with` block by a variable they inherit, wherever they have moved since."""

    def __enter__(self):
        self.variable = f"WITNESS_{uuid.uuid4().hex.upper()}"
        os.environ[self.variable] = "1"
        return self

    def __exit__(self, *_):
        os.environ.pop(self.variable, None)
        for process in self.survivors():
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def survivors(self):
        return [
            process
            for process in map(_process, psutil.pids())
            if process and process.pid != os.getpid() and self._inherited_by(process)
        ]

    def assert_none_survived(self):
        assert [process.as_dict(["pid", "cmdline"]) for process in self.survivors()] == []

    def wait_until_none_survive(self):
        """For when nobody waits for the cleanup, as after killing the owner."""
        wait_until(lambda: not self.survivors())

    def _inherited_by(self, process):
        with suppress(psutil.Error, OSError):
            return self.variable in process.environ()
        return False


def _process(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid)
    return None


@contextmanager
def no_survivors():
    """Fail if a process started in this block, with our environment or a copy of it, outlives the block."""
    with Witness() as witness:
        yield witness
        witness.assert_none_survived()


def keepers_of(pid):
    """The keepers above a child's root process, the inner one first."""
    ancestors = psutil.Process(pid).parents()
    return [process for process in ancestors[:2] if "process.keeper" in " ".join(process.cmdline()[4:5])]


def kill_keepers(pid):
    """Kill the keepers above a root process as if at one stroke, so that neither acts on the other's death."""
    keepers = keepers_of(pid)
    keepers[-1].suspend()
    for keeper in keepers:
        keeper.kill()
    wait_until(lambda: not any(running(keeper.pid) for keeper in keepers))


@contextmanager
def unkillable(pid):
    """Linux: hold one of our single-threaded descendants on the brink of exit, as a hung disk would.

    Within the block every cleanup of its tree is unconfirmed. After the block the process is dead.
    """
    ptrace = ctypes.CDLL(None, use_errno=True).ptrace
    ptrace.argtypes = [ctypes.c_long] * 4
    if ptrace(PTRACE_SEIZE, pid, 0, PTRACE_O_TRACEEXIT):
        raise OSError(ctypes.get_errno(), "ptrace")
    try:
        yield
    finally:
        os.kill(pid, 9)
        while os.WIFSTOPPED(os.waitpid(pid, WALL)[1]):
            ptrace(PTRACE_CONT, pid, 0, 0)


@asynccontextmanager
async def stderr_read_error(child):
    """Linux: within the block, every read of the child's stderr fails with a real error (EISDIR)."""
    fd = child._tree.stderr.fileno()
    pipe, folder = os.dup(fd), os.open("/", os.O_RDONLY)
    try:
        os.dup2(folder, fd, inheritable=False)
        # A read that is already waiting on the pipe has to return before the next one can fail.
        with open(f"/proc/self/fd/{pipe}", "wb", buffering=0) as writer:
            writer.write(b"\n")
        await eventually(lambda: child.stderr.lost)
        yield
    finally:
        if not child._tree.stderr.closed:
            os.dup2(pipe, fd, inheritable=False)
        os.close(pipe)
        os.close(folder)
