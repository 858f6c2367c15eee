"""A JSON-RPC server that misbehaves on its first `tools/call`.  usage: server.py FAULT FOLDER

Every process of its tree holds a lock on FOLDER/alive, and ends by itself when FOLDER goes or a minute has passed.
"""

import ctypes
import fcntl
import json
import os
import signal
import struct
import sys
import time

FAULT, FOLDER = sys.argv[1:3]
LIFETIME = 55
END = time.monotonic() + LIFETIME
GREETING = {
    "userAgent": "faulty/999.0.0",
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "serverInfo": {"name": "faulty", "version": "999.0.0"},
}
TEXT = "汉字🙂"


def wanted():
    return time.monotonic() < END and os.path.exists(FOLDER)


def linger():
    while wanted():
        time.sleep(0.05)
    os._exit(0)


def ignore_term():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)


def fork(work=linger, *, new_session=False, keep_pipes=False):
    """Start a process that ignores TERM, and return once it is set up."""
    ready_in, ready_out = os.pipe()
    if not os.fork():
        ignore_term()
        if new_session:
            os.setsid()
        if not keep_pipes:
            null = os.open(os.devnull, os.O_RDWR)
            for fd in (0, 1, 2):
                os.dup2(null, fd)
        os.close(ready_out)
        work()
        os._exit(0)
    os.close(ready_out)
    os.read(ready_in, 1)
    os.close(ready_in)


def write(fd, data):
    view = memoryview(data)
    while view:
        view = view[os.write(fd, view) :]


def trickle(fd, data):
    for byte in data:
        write(fd, bytes([byte]))
        time.sleep(0.002)


def frame(request, result):
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}, ensure_ascii=False).encode() + b"\n"


def answer(request, text=TEXT, send=write):
    send(1, frame(request, {"content": [{"type": "text", "text": text}]}))


def fork_chain():
    while wanted():
        if os.fork():
            os._exit(0)
        time.sleep(0.002)


def late_grandchild():
    sys.stdin.buffer.read()
    time.sleep(0.2)
    fork(new_session=True)


def stop_self():
    # A stopped process can't watch the clock, so the kernel does: a timer that sends KILL.
    libc, timer = ctypes.CDLL(None), ctypes.c_void_p()
    libc.timer_create(time.CLOCK_MONOTONIC, struct.pack("Pii48x", 0, signal.SIGKILL, 0), ctypes.byref(timer))
    libc.timer_settime(timer, 0, struct.pack("4l", 0, 0, LIFETIME, 0), None)
    os.kill(os.getpid(), signal.SIGSTOP)


def misbehave(request):
    match FAULT:
        case "ignores-eof-and-term" | "owner-killed" | "owner-group-killed":
            ignore_term()
            answer(request)
            linger()
        case "launcher-exits-first":
            fork(keep_pipes=True)
            answer(request)
            os._exit(0)
        case "late-grandchild":
            fork(late_grandchild, keep_pipes=True)
        case "born-during-shutdown":
            ignore_term()
            answer(request)
            sys.stdin.buffer.read()
            fork()
            os._exit(0)
        case "setsid-daemon":
            fork(fork, new_session=True)
        case "grandchild-holds-pipes":
            fork(keep_pipes=True)
            os._exit(1)
        case "fork-chain":
            fork(fork_chain)
        case "stopped-child":
            answer(request)
            stop_self()
        case "split-utf8":
            trickle(2, TEXT.encode() + b"\n")
            return answer(request, send=trickle)
        case "invalid-utf8-then-flood":
            write(2, b"\xff\xfe\n" + (b"x" * 99 + b"\n") * 50_000)
        case "50mb-stderr-line":
            for _ in range(50):
                write(2, b"x" * 1_000_000)
            write(2, b"\n")
        case "junk-on-stdout":
            write(1, b"Welcome to your shell!\n\n{broken\n[1, 2]\n")
        case "20mb-frame":
            return answer(request, "x" * 20_000_000)
        case "stdout-closed":
            os.close(1)
            sys.stdin.buffer.read()
            os._exit(0)
        case "stdin-never-read":
            answer(request)
            linger()
        case "exit-42":
            write(2, b"last words\n")
            os._exit(42)
    return answer(request)


def main():
    fcntl.flock(os.open(os.path.join(FOLDER, "alive"), os.O_RDONLY), fcntl.LOCK_SH)
    signal.alarm(LIFETIME)
    called = False
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if request.get("method") == "initialize":
            write(1, frame(request, GREETING))
        elif request.get("method") == "tools/call":
            if called:
                os._exit(1)
            called = True
            misbehave(request)


main()
