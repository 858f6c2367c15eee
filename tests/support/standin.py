"""Stands in for the foureyes command, to show what a host does with an install whatever the commands decide.

It logs each call, and plays once each file that a test left in its folder: `block` or `crash` on stop, and `plan`
or `hold` from the inbox.
"""

import json
import shlex
import signal
import sys
from pathlib import Path

import psutil


class StandIn:
    def __init__(self, folder):
        self.folder = folder
        self.program = folder / "foureyes"
        folder.mkdir()
        self.program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-P", __file__, str(folder)])} "$@"\n')
        self.program.chmod(0o755)
        (folder / "calls").touch()

    def leave(self, name, text):
        (self.folder / name).write_text(text)

    def running(self):
        return [each for each in psutil.process_iter(["cmdline"]) if str(self.folder) in (each.info["cmdline"] or ())]

    def calls(self, event):
        """The payloads that this hook was given."""
        logged = map(json.loads, (self.folder / "calls").read_text().splitlines())
        return [payload for name, payload in logged if name == event]


def serve():
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "foureyes", "version": "0"},
        },
        "tools/list": {"tools": [{"name": "review", "description": "Review.", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "The stand-in has reviewed."}]},
    }
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = results.get(request["method"])
            outcome = {"result": result} if result else {"error": {"code": -32601, "message": "Unknown method"}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)


def hook(folder, event):
    with (folder / "calls").open("a") as log:
        log.write(json.dumps([event, json.loads(sys.stdin.readline())]) + "\n")
    if event == "stop" and (failure := take(folder / "crash")):
        sys.exit(failure)
    if event == "stop" and (reason := take(folder / "block")):
        print(json.dumps({"decision": "block", "reason": reason}))
    if event == "inbox" and (plan := take(folder / "plan")):
        print(plan, file=sys.stderr)
        sys.exit(2)
    if event == "inbox" and take(folder / "hold"):
        signal.pause()


def take(file):
    if not file.exists():
        return None
    text = file.read_text()
    file.unlink()
    return text


if __name__ == "__main__":
    if sys.argv[-1] == "mcp":
        serve()
    else:
        hook(Path(sys.argv[1]), sys.argv[-3])
