"""What `foureyes doctor` checks of each host: that the very commands in its settings work."""

import asyncio
import json
import os
import shlex
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from foureyes import __version__, config
from foureyes.codex import Codex, find_codex
from foureyes.domain.errors import FoureyesError, UsageError
from foureyes.domain.text import one_line
from foureyes.executors.pipe import JsonPipe
from foureyes.hosts.install import HOSTS, Route, claude, installed
from foureyes.hosts.sessions import gate_is_off
from foureyes.process import spawn
from foureyes.store import Store
from foureyes.store.sessions import Sessions
from foureyes.workflow.diagnosis import Diagnosis, Note, examine
from foureyes.workflow.project import Project

ANSWER_SECONDS = 30
SESSION = "doctor"
GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "foureyes doctor", "version": __version__},
}


async def diagnose_hosts() -> list[Diagnosis]:
    """For the user's installs, and those of the project that holds the current folder."""
    projects: list[Path | None] = [None]
    with suppress(FoureyesError), Project() as here:
        projects += {here.workspace.root} - {Path.home().resolve()}
    found = await asyncio.gather(*(_host(host, project) for host in HOSTS for project in projects))
    nothing = Diagnosis("hosts", "note", "`foureyes install` has not been run for any coding agent.")
    return [each for diagnoses in found for each in diagnoses] or [nothing]


async def _host(host: str, project: Path | None) -> list[Diagnosis]:
    name, remedy = host + " (project)" * bool(project), f"foureyes install {host}" + " --project" * bool(project)
    try:
        route = installed(host, project)
    except FoureyesError as error:
        return [Diagnosis(name, "problem", str(error))]
    if route is None:
        return []

    async def check(part: str) -> str:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                # The trial session leaves nothing in the user's store.
                with tempfile.TemporaryDirectory() as scratch:
                    return await (_tools if part == "tools" else _gate)(route, Path(scratch))
        except (FoureyesError, OSError) as error:
            raise UsageError(f"{str(error) or 'It does not answer.'} Run `{remedy}` again.") from error

    async def gate() -> str:
        detail = await check("gate")
        await _check_hooks_are_run(host, route, project)
        return detail

    return [await examine(f"{name} tools", check("tools")), await examine(f"{name} gate", gate())]


async def _check_hooks_are_run(host: str, route: Route, project: Path | None) -> None:
    if host == "claude" and claude.hooks_are_disabled(project):
        raise UsageError("Claude Code skips the gate. Take `disableAllHooks` out of its settings.")
    if host == "codex":
        async with Codex(find_codex(config.load().settings.codex)) as codex:
            listing = await codex.request("hooks/list", {"cwds": [str(project or Path.cwd())]})
        hooks = (hook for folder in listing["data"] for hook in folder["hooks"])
        run = {hook.get("command") for hook in hooks if hook["enabled"] and hook["trustStatus"] == "trusted"}
        if not run.issuperset(map(shlex.join, route.hooks.values())):
            raise UsageError("Codex skips the gate. Start it here, and trust and enable our hooks under /hooks.")


async def _tools(route: Route, scratch: Path) -> str:
    if route.mcp is None:
        raise UsageError("The MCP server is not registered.")
    async with spawn(route.mcp, cwd=scratch, env=_environment(scratch)) as child:
        pipe = JsonPipe(child)
        await pipe.send({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": GREETING})
        await pipe.receive()
        await pipe.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        await pipe.send({"jsonrpc": "2.0", "id": 2, "method": "tools/list"})
        match await pipe.receive():
            case {"result": {"tools": list(tools)}} if "review" in (names := [tool["name"] for tool in tools]):
                return f"the server offers {', '.join(names)}"
            case None:
                raise UsageError(f"`{shlex.join(route.mcp)}` {await pipe.why_ended()}")
    raise UsageError(f"`{shlex.join(route.mcp)}` offers no `review` tool.")


async def _gate(route: Route, scratch: Path) -> str:
    if "session-start" not in route.hooks:
        raise UsageError("The hook that starts a session is not registered.")
    folder = scratch / "project"
    folder.mkdir()
    for event in ("session-start", "stop", "session-end"):
        if command := route.hooks.get(event):
            async with spawn(command, cwd=folder, env=_environment(scratch), merge_stderr=True) as child:
                child.stdin.write(json.dumps({"session_id": SESSION, "cwd": str(folder)}).encode())
                said = (await child.stdout.read()).decode(errors="replace")
                if (code := await child.wait()) or said:
                    raise UsageError(f"`{shlex.join(command)}` exited with {code}: {one_line(said, 500)}")
    with closing(Store(scratch / "state")) as store:
        if Sessions(store.database).get(SESSION) is None:
            raise UsageError("The hooks ran, and registered no session.")
    if gate_is_off() or "stop" not in route.hooks:
        raise Note(f"The gate is off, by {'FOUREYES_GATE' if gate_is_off() else '`--when off`'}.")
    return "a trial session started, stopped and ended"


def _environment(scratch: Path) -> dict[str, str]:
    return {**os.environ, "FOUREYES_HOME": str(scratch / "state"), "FOUREYES_GATE": ""}
