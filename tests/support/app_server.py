"""A fake App Server, for the faults that the real Codex can't be made to show. The test plays its part."""

import asyncio
import itertools
import json
import sys
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from foureyes.codex import Codex

PUPPET = Path(__file__).with_name("puppet.py")


def line(**message):
    return json.dumps(message, ensure_ascii=False).encode() + b"\n"


class Server:
    """One process of the fake. Requests that are no test's concern are answered for it."""

    def __init__(self, pid, reader, writer):
        self.pid = pid
        self.routine = {"account/read": {"requiresOpenaiAuth": False}, "thread/backgroundTerminals/clean": {}}
        self.received = []
        self._writer = writer
        self._inbox = asyncio.Queue()
        self._ids = itertools.count(1)
        self._reading = asyncio.create_task(self._read(reader))

    def do(self, python):
        """Have the process run one line of Python."""
        if not self._writer.is_closing():
            self._writer.write(python.encode() + b"\n")

    async def done(self, python):
        """Like `do`, but wait until it has run."""
        self.do(python)
        self.do("""test.sendall(b'{"method": "DONE"}\\n')""")
        await self.expect("DONE")

    def stdout(self, data):
        self.do(f"write(1, {data!r})")

    def stderr(self, data):
        self.do(f"write(2, {data!r})")

    def reply(self, request, result):
        self.stdout(line(id=request["id"], result=result))

    def refuse(self, request, code, message):
        self.stdout(line(id=request["id"], error={"code": code, "message": message}))

    def notify(self, method, **params):
        self.stdout(line(method=method, params=params))

    async def next(self):
        return await self._inbox.get()

    async def expect(self, method):
        """The next thing that the client sends, which must be this request. None stands for a reply."""
        message = await self.next()
        assert message.get("method") == method, message
        return message

    async def answer(self, method, result):
        request = await self.expect(method)
        self.reply(request, result)
        return request

    async def greet(self, version="0.173.0"):
        await self.answer("initialize", {"userAgent": f"foureyes/{version} (fake)"})

    async def ping(self, codex):
        """Make a round trip, after which each side has seen all that the other sent before it."""
        call = asyncio.create_task(codex.request("ping"))
        await self.answer("ping", "pong")
        assert await call == "pong"

    async def open_thread(self, codex, **options):
        """A writable thread, as that needs no answers about the configuration."""
        opening = asyncio.create_task(codex.start_thread(writable=True, **options))
        await self.answer("thread/start", {"thread": {"id": f"thread-{next(self._ids)}"}, "model": "fake"})
        return await opening

    async def begin_turn(self):
        request = await self.expect("turn/start")
        turn = Turn(self, request["params"]["threadId"], f"turn-{next(self._ids)}", request)
        turn.acknowledge()
        turn.start()
        return turn

    async def close(self):
        self._reading.cancel()
        self._writer.close()
        with suppress(ConnectionError):
            await self._writer.wait_closed()

    async def _read(self, reader):
        with suppress(ConnectionError):
            while (text := await reader.readline()).endswith(b"\n"):
                message = json.loads(text)
                self.received.append(message)
                if message.get("method") in self.routine:
                    self.reply(message, self.routine[message["method"]])
                elif message.get("method") != "initialized":
                    self._inbox.put_nowait(message)


class Turn:
    """The server's side of a turn."""

    def __init__(self, server, thread_id, id, request=None):
        self.server = server
        self.ids = {"threadId": thread_id, "turnId": id}
        self.id = id
        self.request = request

    def acknowledge(self):
        self.server.reply(self.request, {"turn": {"id": self.id}})

    def start(self):
        self.server.notify("turn/started", threadId=self.ids["threadId"], turn={"id": self.id})

    def notify(self, method, **params):
        self.server.notify(method, **self.ids, **params)

    def item(self, type, **fields):
        self.notify("item/completed", item={"type": type, "id": "item", **fields})

    def say(self, text, **fields):
        self.item("agentMessage", text=text, **fields)

    def ask(self, method, **params):
        self.server.stdout(line(id=0, method=method, params={**self.ids, **params}))

    def complete(self, text=None, status="completed"):
        if text is not None:
            self.say(text)
        self.server.notify("turn/completed", threadId=self.ids["threadId"], turn={"id": self.id, "status": status})

    async def confirm_interruption(self):
        request = await self.server.answer("turn/interrupt", {})
        assert request["params"] == self.ids
        self.complete(status="interrupted")


class Puppeteer:
    """Makes clients of the fake, and hands the test each process that they start."""

    def __init__(self):
        self.servers = []
        self._arrivals = asyncio.Queue()
        self._clients = AsyncExitStack()

    async def __aenter__(self):
        self._listener = await asyncio.start_server(self._arrive, "127.0.0.1", limit=2**24)
        self.command = [sys.executable, "-I", "-S", str(PUPPET), str(self._listener.sockets[0].getsockname()[1])]
        return self

    async def __aexit__(self, *_):
        self._listener.close()
        for server in self.servers:
            await server.close()
        await self._clients.aclose()

    def client(self, **options):
        codex = Codex(self.command, **options)
        self._clients.push_async_callback(codex.stop)
        return codex

    async def spawned(self):
        return await self._arrivals.get()

    async def started(self, codex):
        """Start the client's next process, and take it through the handshake."""
        starting = asyncio.create_task(codex.start())
        server = await self.spawned()
        await server.greet()
        await starting
        return server

    async def connect(self, **options):
        codex = self.client(**options)
        return codex, await self.started(codex)

    async def _arrive(self, reader, writer):
        server = Server(int(await reader.readline()), reader, writer)
        self.servers.append(server)
        self._arrivals.put_nowait(server)
