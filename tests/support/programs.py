"""Small real programs to supervise. None lives for more than a minute."""

import json
import sys
import textwrap
from contextlib import contextmanager
from importlib import import_module
from subprocess import PIPE, Popen

import pytest

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

PRELUDE = '''
import os, signal, subprocess, sys, time

def say(*words):
    os.write(1, " ".join(map(str, words)).encode() + b"\\n")

def linger():
    time.sleep(60)
    os._exit(0)

def ignore_term():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)

def await_line():
    return sys.stdin.buffer.readline()

def descendant(**options):
    """Start a process that lingers. On POSIX it ignores TERM if we do."""
    streams = dict(stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    command = [sys.executable, "-I", "-S", "-c", "import time; time.sleep(60)"]
    return subprocess.Popen(command, **streams | options).pid

def daemon():
    """POSIX: fork twice into a new session, and return the orphan's pid."""
    pid_in, pid_out = os.pipe()
    if not (middle := os.fork()):
        os.setsid()
        if pid := os.fork():
            os.write(pid_out, str(pid).encode())
            os._exit(0)
        os.closerange(0, 3)
        linger()
    os.waitpid(middle, 0)
    return int(os.read(pid_in, 32))
'''

# On Windows a virtual environment's python.exe is a launcher, which would add a process to every tree.
PYTHON = getattr(sys, "_base_executable", sys.executable) if sys.platform == "win32" else sys.executable


def program(code):
    """The argv of a Python program that can use the functions in PRELUDE."""
    return [PYTHON, "-I", "-S", "-c", PRELUDE + textwrap.dedent(code)]


async def read_pids(child):
    return [int(word) for word in (await child.stdout.readline()).split()]


OWNER = """
import asyncio, json, os, sys
from pathlib import Path
from foureyes.process import spawn

async def main(argv, records, bootstrap, fork):
    if bootstrap:
        from foureyes.process import unix
        unix.BOOTSTRAP = bootstrap
    async with spawn(argv, grace=0.05, records=records and Path(records)) as child:
        line = await child.stdout.readline()
        if fork and not os.fork():
            os.read(0, 1)
            os._exit(0)
        print(child.pid, line.decode().strip(), flush=True)
        await asyncio.sleep(60)

asyncio.run(main(*json.loads(sys.argv[1])))
"""


@contextmanager
def owner_of(argv, *, records=None, fork=False):
    """Another process that supervises `argv`. Yields it, and the root's pid followed by those that the root says.

    With `fork`, a fork of the owner holds copies of its descriptors until the block ends.
    """
    bootstrap = None if sys.platform == "win32" else import_module("foureyes.process.unix").BOOTSTRAP
    settings = json.dumps([argv, records and str(records), bootstrap, fork])
    with Popen([sys.executable, "-c", OWNER, settings], stdin=PIPE, stdout=PIPE, start_new_session=True) as owner:
        try:
            pids = [int(word) for word in owner.stdout.readline().split()]
            assert pids, "the owner failed"
            yield owner, pids
        finally:
            owner.kill()
            owner.communicate()
