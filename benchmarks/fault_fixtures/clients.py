"""The clients under comparison, behind one interface.

Each is an async context manager that starts `argv` and yields `call(text) -> text`. When a call fails, the error's
text holds all that the client lets its user learn about the exit.
"""

import asyncio
import json
import os
import signal
import tempfile
from contextlib import asynccontextmanager, suppress

METHOD = "tools/call"


def params(text):
    return {"name": "fault", "arguments": {"text": text}}


@asynccontextmanager
async def foureyes(argv):
    from foureyes.codex import Codex

    async with Codex(argv) as codex:
        await codex.start()

        async def call(text):
            return (await codex.request(METHOD, params(text)))["content"][0]["text"]

        yield call


@asynccontextmanager
async def openai_codex(argv):
    from openai_codex.async_client import AsyncCodexClient
    from openai_codex.client import CodexConfig
    from pydantic import BaseModel

    class Reply(BaseModel):
        content: list[dict]

    async with AsyncCodexClient(CodexConfig(launch_args_override=tuple(argv))) as client:
        await client.initialize()

        async def call(text):
            return (await client.request(METHOD, params(text), response_model=Reply)).content[0]["text"]

        yield call


@asynccontextmanager
async def mcp(argv):
    from mcp import ClientSession, StdioServerParameters, stdio_client, types

    # This client doesn't read stderr, but sends it to a file of the user's choice.
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        server = StdioServerParameters(command=argv[0], args=argv[1:])
        async with stdio_client(server, errlog=log) as streams, ClientSession(*streams) as session:
            await session.initialize()

            async def call(text):
                request = types.CallToolRequest(params=types.CallToolRequestParams(**params(text)))
                try:
                    return (await session.send_request(request, types.CallToolResult)).content[0].text
                except Exception as error:
                    log.seek(0)
                    raise RuntimeError(f"{error} {log.read(16_384)}") from error

            yield call


@asynccontextmanager
async def asyncio_killpg(argv):
    """What a careful programmer writes with the standard library alone."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *argv, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True, limit=64 * 2**20
    )
    tail = bytearray()

    async def drain():
        while chunk := await process.stderr.read(65_536):
            tail[:] = (tail + chunk)[-16_384:]

    async def call(text):
        process.stdin.write(json.dumps({"id": 1, "method": METHOD, "params": params(text)}).encode() + b"\n")
        async for line in process.stdout:
            with suppress(ValueError, TypeError):
                return json.loads(line)["result"]["content"][0]["text"]
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), 1)
        raise RuntimeError(f"exit code {process.returncode}: {tail.decode(errors='replace')}")

    draining = asyncio.create_task(drain())
    try:
        yield call
    finally:
        process.stdin.close()
        for number in (signal.SIGTERM, signal.SIGKILL, 0):
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), 2)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, number)
        draining.cancel()


CLIENTS = {"foureyes": foureyes, "openai-codex": openai_codex, "mcp": mcp, "asyncio+killpg": asyncio_killpg}
