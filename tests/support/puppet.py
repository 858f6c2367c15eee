"""A stand-in for `codex app-server` that has no mind of its own.

It passes its stdin on to the test, over the socket in argv, and runs each line of Python that comes back.
After a request named "stop reading" it reads no more.
It exits when its stdin or the socket closes, unless told to linger, and within a minute in any case.
"""

import os
import socket
import sys
import threading

test = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
test.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
linger = False


def write(fd, data):
    while data:
        data = data[os.write(fd, data) :]


def forward_stdin():
    while data := os.read(0, 65536):
        test.sendall(data)
        if b'"stop reading"' in data:
            return
    test.sendall(b'{"method": "EOF"}\n')
    if not linger:
        os._exit(0)


test.sendall(b"%d\n" % os.getpid())
threading.Thread(target=forward_stdin, daemon=True).start()
threading.Timer(60, os._exit, [0]).start()
try:
    for order in test.makefile("rb"):
        exec(order)
finally:
    os._exit(0)
