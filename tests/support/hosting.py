"""Playing the host: its hooks and its MCP connection, to the real commands. The test's process is their parent."""

import itertools
import json
import subprocess
import sys

from support.cli import COMMAND

IMPATIENT = """
import functools, foureyes.cli, foureyes.hosts.mcp as server
server.calls.CALL_SECONDS = 0.5
server.Engine = functools.partial(server.Engine, idle=0.5)
foureyes.cli.main()
"""


class HostSession:
    def __init__(self, cli, id):
        self.cli, self.id = cli, id

    def payload(self, **more):
        return json.dumps({"session_id": self.id, "cwd": str(self.cli.cwd)} | more).encode()

    def hook(self, event, env=None, **more):
        """What the hook answers, which is empty if it prints nothing."""
        done = self.cli("hook", event, input=self.payload(**more), env=env)
        assert (done.code, done.err) == (0, ""), done
        return json.loads(done.out or "{}")

    def start(self):
        assert self.hook("session-start") == {}
        return self

    def stop(self, **more):
        return self.hook("stop", **more)

    def begin_hook(self, event):
        """The hook's process, with its stdin left open."""
        process = self.cli.start("hook", event)
        process.stdin.write(self.payload())
        process.stdin.flush()
        return process


class Server:
    """`foureyes mcp`, spoken to line by line, so that a test sees every message and decides how it ends."""

    def __init__(self, cwd, impatient=False):
        command = [sys.executable, "-c", IMPATIENT] if impatient else COMMAND
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen([*command, "mcp"], cwd=cwd, **pipes)
        self.progress = []
        self._ids = itertools.count(1)
        client = {"name": "test", "version": "1"}
        self.result(self.send("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client))
        self.notify("notifications/initialized")

    def notify(self, method, **params):
        self._write({"method": method, "params": params})

    def send(self, method, **params):
        id = next(self._ids)
        self._write({"id": id, "method": method, "params": params})
        return id

    def result(self, id):
        while (message := json.loads(self.process.stdout.readline())).get("id") != id:
            if message.get("method") == "notifications/progress":
                self.progress.append(message["params"])
        return message["result"]

    def begin(self, tool, meta=None, **arguments):
        return self.send("tools/call", name=tool, arguments=arguments, _meta={"progressToken": tool} | (meta or {}))

    def call(self, tool, fails=False, **arguments):
        result = self.result(self.begin(tool, **arguments))
        [content] = result["content"]
        assert result.get("isError", False) == fails, content["text"]
        assert "structuredContent" not in result
        assert len(content["text"].encode()) < 8000
        assert fails or content["text"].splitlines()[-1].startswith("Next: ")
        return content["text"]

    def close(self):
        with self.process:
            self.process.kill()

    def _write(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()
