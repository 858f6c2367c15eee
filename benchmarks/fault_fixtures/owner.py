"""Use one client on one faulty server, and print "ok" or what went wrong.  usage: owner.py CLIENT FAULT FOLDER

It then stays alive, so that the judge can tell a client's own cleanup from what its exit would bring about.
"""

import asyncio
import errno
import gc
import os
import resource
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from clients import CLIENTS

CLIENT, FAULT, FOLDER = sys.argv[1:]
TEXT = "汉字🙂"
MAX_GROWTH_KB = 25_000


class Failed(Exception):
    pass


def expect(condition, otherwise):
    if not condition:
        raise Failed(otherwise)


def connect():
    return CLIENTS[CLIENT]([sys.executable, "-I", "-S", str(Path(__file__).with_name("server.py")), FAULT, FOLDER])


def peak_kb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


async def error_of(call):
    try:
        await call("")
    except Exception as error:
        return str(error)
    raise Failed("no error")


async def use(call):
    match FAULT:
        case "grandchild-holds-pipes" | "stdout-closed":
            await error_of(call)
        case "exit-42":
            error = await error_of(call)
            expect("42" in error, "no exit code")
            expect("last words" in error, "no last words")
        case "20mb-frame":
            expect(len(await call("")) == 20_000_000, "wrong reply")
        case "50mb-stderr-line":
            before = peak_kb()
            await call("")
            expect(peak_kb() - before < MAX_GROWTH_KB, "memory grows")
        case _:
            expect(await call("") == TEXT, "wrong reply")
    match FAULT:
        case "split-utf8":
            expect(TEXT in await error_of(call), "text lost")
        case "stdin-never-read":
            with suppress(TimeoutError):
                await asyncio.wait_for(call("x" * 4 * 2**20), 1)
        case "owner-killed" | "owner-group-killed":
            print("ok", flush=True)
            os.kill(os.getpid() if FAULT == "owner-killed" else 0, signal.SIGKILL)


def descriptors():
    gc.collect()
    return len(os.listdir("/proc/self/fd"))


async def connect_with_few_descriptors():
    before = descriptors()
    resource.setrlimit(resource.RLIMIT_NOFILE, (before + 64, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    for spare in range(20):
        hogs = []
        with suppress(OSError):
            while True:
                hogs.append(os.open(os.devnull, os.O_RDONLY))
        for _ in range(spare):
            os.close(hogs.pop())
        try:
            async with connect() as call:
                await call("")
        except OSError as error:
            expect(error.errno == errno.EMFILE, "wrong error")
        for fd in hogs:
            os.close(fd)
    await asyncio.sleep(0.2)
    expect(descriptors() <= before, "leaks descriptors")


async def main():
    try:
        async with connect() as call:
            await use(call)
        if FAULT == "emfile":
            await connect_with_few_descriptors()
        outcome = "ok"
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        outcome = str(error) if isinstance(error, Failed) else type(error).__name__
    print(outcome, flush=True)
    time.sleep(60)
    os._exit(0)


asyncio.run(main())
