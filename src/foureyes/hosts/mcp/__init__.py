"""The MCP server, on stdin and stdout."""

import asyncio
import os
from contextlib import suppress

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

from foureyes import __version__, config
from foureyes.hosts.mcp.jobs import Jobs
from foureyes.hosts.mcp.tools import Tools
from foureyes.workflow.engine import Engine
from foureyes.workflow.failures import explained

INSTRUCTIONS = "Codex plans and reviews, read-only; you write the code. Every result ends with your next step."


async def serve() -> None:
    """Serve until stdin ends or this is cancelled. Then interrupt the jobs, stop Codex and exit the process."""
    with suppress(asyncio.CancelledError), explained():
        async with Engine(config.state_folder() / "processes" / "mcp") as engine, Jobs(engine) as jobs:
            await asyncio.shield(_server(Tools(jobs)).run_stdio_async())
    # The SDK reads stdin in a thread that nothing can interrupt, and that an ordinary exit would wait for.
    os._exit(0)


def _server(tools: Tools) -> MCPServer:
    server = MCPServer("foureyes", instructions=INSTRUCTIONS, version=__version__, log_level="WARNING")
    # `review` runs the project's checks, which may write files.
    readers = (tools.plan, tools.answer, tools.wait, tools.status)
    for tool in (tools.plan, tools.answer, tools.review, tools.wait, tools.dispute, tools.status, tools.cancel):
        hints = ToolAnnotations(read_only_hint=tool in readers, destructive_hint=tool == tools.cancel)
        # Given structured output, Claude Code and Codex show their model that alone, as escaped JSON.
        server.add_tool(
            tool, description=" ".join(str(tool.__doc__).split()), annotations=hints, structured_output=False
        )
    return server
