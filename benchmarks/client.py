"""The Codex client beside its peers: `python benchmarks/client.py [events] [requests] [imports] [turns]`.

Each figure is the median of runs that alternate with the peer's. Events and requests go to a server that costs next
to nothing; the concurrent turns go through the real Codex to the scripted model.
"""

import asyncio
import itertools
import json
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter

from harness import CODEX, interleave, main, scratch

from foureyes.codex import Codex, MessageDelta
from foureyes.codex.program import app_server_argv
from foureyes.codex.readonly import readonly_params

ROUNDS = 5
CONCURRENCY = 64
INSTANT = [sys.executable, "-I", "-S", str(Path(__file__).with_name("instant_server.py"))]


def compare(ours, theirs):
    """Both medians, and their ratio."""
    with scratch():
        mine, other = interleave(ROUNDS, ours=ours, theirs=theirs).values()
    return mine, other, mine / other


@contextmanager
def sdk_client():
    from openai_codex.client import CodexClient, CodexConfig

    with CodexClient(CodexConfig(launch_args_override=tuple(INSTANT))) as client:
        client.initialize()
        yield client


def events(count=50_000):
    async def ours():
        async with Codex(INSTANT) as codex:
            thread = await codex.start_thread(writable=True)
            began, seen = perf_counter(), 0
            async for event in thread.stream(str(count)):
                seen += type(event) is MessageDelta
            assert seen == count
            return count / (perf_counter() - began)

    def theirs():
        from openai_codex.api import Thread
        from openai_codex.generated.v2_all import AgentMessageDeltaNotification

        with sdk_client() as client:
            thread = Thread(client, "01a2d76b-4cd1-7bd1-b10c-59659776382d")
            began, seen = perf_counter(), 0
            for event in thread.turn(str(count)).stream():
                seen += type(event.payload) is AgentMessageDeltaNotification
            assert seen == count
            return count / (perf_counter() - began)

    mine, other, ratio = compare(lambda: asyncio.run(ours()), theirs)
    print(f"Typed events: {mine:,.0f}/s; openai-codex {other:,.0f}/s; {ratio:.1f}× (target 8×)")


def requests(each=100):
    count = each * CONCURRENCY

    async def ours():
        async def caller():
            for _ in range(each):
                await codex.request("thread/archive", {"threadId": "thread"})

        async with Codex(INSTANT) as codex:
            await codex.start()
            began = perf_counter()
            await asyncio.gather(*(caller() for _ in range(CONCURRENCY)))
            return count / (perf_counter() - began)

    def threads():
        with sdk_client() as client, ThreadPoolExecutor(CONCURRENCY) as pool:
            began = perf_counter()
            list(pool.map(lambda _: [client.thread_archive("thread") for _ in range(each)], range(CONCURRENCY)))
            return count / (perf_counter() - began)

    async def tasks():
        from openai_codex.async_client import AsyncCodexClient
        from openai_codex.client import CodexConfig

        async def caller():
            for _ in range(each):
                await client.thread_archive("thread")

        async with AsyncCodexClient(CodexConfig(launch_args_override=tuple(INSTANT))) as client:
            await client.initialize()
            began = perf_counter()
            await asyncio.gather(*(caller() for _ in range(CONCURRENCY)))
            return count / (perf_counter() - began)

    for name, theirs in (("async client", lambda: asyncio.run(tasks())), ("sync client in 64 threads", threads)):
        mine, other, ratio = compare(lambda: asyncio.run(ours()), theirs)
        print(f"Requests, 64 in flight: {mine:,.0f}/s; openai-codex {name} {other:,.0f}/s; {ratio:.1f}× (target 10×)")


def imports():
    def measure(statement):
        script = f"from time import perf_counter as now; began = now(); {statement}; print(now() - began)"
        return 1000 * float(subprocess.check_output([sys.executable, "-c", script]))

    ours, theirs = "from foureyes.codex import Codex", "import openai_codex"
    mine, other, ratio = compare(lambda: measure(ours), lambda: measure(theirs))
    print(f"Import: {mine:.0f} ms; openai-codex {other:.0f} ms; {1 / ratio:.1f}× (target 6×)")


def turns():
    command = [CODEX]

    async def ours(trace=False):
        async def conversation():
            thread = await codex.start_thread(workspace)
            assert await thread.run("Go") == "ok"
            return thread

        async with Codex(command) as codex:
            await codex.start()
            if trace:
                tracemalloc.start()
            began = perf_counter()
            await asyncio.gather(*(conversation() for _ in range(CONCURRENCY)))
            return tracemalloc.get_traced_memory()[1] if trace else perf_counter() - began

    async def thread_params():
        async with Codex(command) as codex:
            return {**await readonly_params(codex.request, workspace), "ephemeral": True}

    def bare():
        """The same read-only threads, from parameters worked out in advance, with no checks and no supervision."""
        ids = itertools.count()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(app_server_argv(command), **pipes) as server:

            def send(method, params):
                server.stdin.write(json.dumps({"id": next(ids), "method": method, "params": params}).encode() + b"\n")
                server.stdin.flush()

            send("initialize", {"clientInfo": {"name": "bare", "version": "1"}})
            server.stdout.readline()
            began, left = perf_counter(), CONCURRENCY
            for _ in range(CONCURRENCY):
                send("thread/start", params)
            while left:
                message = json.loads(server.stdout.readline())
                assert "error" not in message, message
                if thread := message.get("result", {}).get("thread"):
                    send("turn/start", {"threadId": thread["id"], "input": [{"type": "text", "text": "Go"}]})
                elif message.get("method") == "turn/completed":
                    assert message["params"]["turn"]["status"] == "completed"
                    left -= 1
            seconds = perf_counter() - began
            server.communicate()
            return seconds

    with scratch() as (folder, model):
        model.default = "ok"
        (workspace := folder / "workspace").mkdir()
        params = asyncio.run(thread_params())
        mine, other = interleave(3, ours=lambda: asyncio.run(ours()), theirs=bare).values()
        peak = asyncio.run(ours(trace=True))
        tracemalloc.stop()
    print(
        f"64 concurrent threads and turns: {mine:.2f} s; bare script {other:.2f} s; {mine / other:.2f}× (target 1.15×)"
    )
    print(f"Peak Python memory for each, the model's included: {peak / CONCURRENCY / 1e6:.2f} MB (target 1 MB)")


if __name__ == "__main__":
    main(events, requests, imports, turns)
