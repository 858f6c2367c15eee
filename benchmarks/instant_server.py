"""An App Server that costs next to nothing, so that a benchmark measures the client.

A turn streams as many deltas as its prompt says. Every other request gets a fixed reply.
"""

import json
import os
import re
import sys

REQUEST = re.compile(rb'"id": ?("[^"]*"|\d+), ?"method": ?"([^"]*)"')
REPLIES = {
    b"initialize": b'{"userAgent":"instant/0.173.0","codexHome":"/","platformFamily":"unix","platformOs":"linux"}',
    b"account/read": b'{"account":null,"requiresOpenaiAuth":false}',
    b"thread/start": b'{"thread":{"id":"01a2d76b-4cd1-7bd1-b10c-59659776382d"},"model":"instant"}',
}


def line(**message):
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def play_turn(request):
    thread_id, turn_id = request["params"]["threadId"], f"01a2d76b-4e67-7403-82ca-{os.urandom(6).hex()}"
    turn = {"id": turn_id, "items": [], "status": "inProgress"}
    params = {"threadId": thread_id, "turnId": turn_id, "itemId": "msg_1", "delta": "a few words "}
    yield line(id=request["id"], result={"turn": turn})
    yield line(method="turn/started", params={"threadId": thread_id, "turn": turn})
    thousand = line(method="item/agentMessage/delta", params=params, emittedAtMs=1798910463600) * 1000
    yield from [thousand] * (int(request["params"]["input"][0]["text"]) // 1000)
    yield line(method="turn/completed", params={"threadId": thread_id, "turn": {**turn, "status": "completed"}})


def main():
    output, unfinished = sys.stdout.buffer, b""
    while data := os.read(0, 2**16):
        *lines, unfinished = (unfinished + data).split(b"\n")
        for request in filter(None, map(REQUEST.search, lines)):
            if request[2] == b"turn/start":
                output.writelines(play_turn(json.loads(request.string)))
            else:
                output.write(b'{"id":%s,"result":%s}\n' % (request[1], REPLIES.get(request[2], b"{}")))
        output.flush()


if __name__ == "__main__":
    main()
