"""What the installers of all hosts have in common."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol, get_args

from foureyes.hosts.install.files import File

When = Literal["complex", "always", "off"]
WHEN: tuple[When, ...] = get_args(When)

SERVER = "foureyes"


@dataclass(frozen=True)
class Route:
    """The commands by which a host reaches us. `hooks` is keyed by our name for the event, such as "stop"."""

    mcp: list[str] | None
    hooks: dict[str, list[str]]


class Host(Protocol):
    def files(self, project: Path | None, when: When | None) -> list[File]:
        """The files that we have a part in, and how to put that part in, or take it out if `when` is None."""

    def route(self, project: Path | None) -> Route: ...

    def next_steps(self, project: Path | None) -> list[str]: ...


def command(*args: str) -> list[str]:
    """Our command line, whatever the host's PATH. `-P` keeps the repository under review off `sys.path`."""
    return [Path(sys.executable).as_posix(), "-P", "-m", "foureyes", *args]


def launch_settings() -> dict[str, object]:
    """The keys with which every host describes how to start an MCP server."""
    program, *args = command("mcp")
    return {"command": program, "args": args}


def launch_command(settings: dict[str, object]) -> list[str] | None:
    match settings:
        case {"command": str(program), "args": list(args)}:
            return [program, *args]
    return None


def hook_commands(host: str, when: When | None) -> dict[str, list[str]]:
    if when is None:
        return {}
    events = ["session-start", *(["stop"] if when != "off" else []), "session-end", "inbox"]
    return {event: command("hook", event, "--host", host) for event in events}
