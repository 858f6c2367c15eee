"""Register the MCP server, the stop gate and a skill with a host, for the user or for one project."""

from pathlib import Path

from foureyes.domain.errors import UsageError
from foureyes.hosts.install import claude, codex, dsh
from foureyes.hosts.install.files import Edit, apply
from foureyes.hosts.install.host import WHEN, Host, Route, When

__all__ = ["HOSTS", "WHEN", "Edit", "Route", "When", "install", "installed", "next_steps", "uninstall"]

HOSTS: dict[str, Host] = {"claude": claude, "dsh": dsh, "codex": codex}


def install(host: str, project: Path | None = None, when: When = "complex", dry_run: bool = False) -> list[Edit]:
    """Bring the host's files up to date, and return what that took: nothing, the second time.

    `when` is how eagerly the agent plans and reviews. With "off" it does so only on request, and has no stop gate.
    """
    if when not in WHEN:
        raise UsageError(f"{when!r} doesn't say when to review. Use one of: {', '.join(WHEN)}.")
    return apply(_named(host).files(_folder(project), when), dry_run)


def uninstall(host: str, project: Path | None = None, dry_run: bool = False) -> list[Edit]:
    """Take out what `install` put in. A list, table or file that this leaves empty goes too."""
    return apply(_named(host).files(_folder(project), None), dry_run)


def installed(host: str, project: Path | None = None) -> Route | None:
    """The commands that the host is configured to run, or None if there are none."""
    route = _named(host).route(_folder(project))
    return route if route.mcp or route.hooks else None


def next_steps(host: str, project: Path | None = None) -> list[str]:
    """What is left for the user to do after `install`."""
    return _named(host).next_steps(project)


def _named(host: str) -> Host:
    if host not in HOSTS:
        raise UsageError(f"{host!r} is not a host. Use one of: {', '.join(HOSTS)}.")
    return HOSTS[host]


def _folder(project: Path | None) -> Path | None:
    if project and not project.is_dir():
        raise UsageError(f"{project} is not a folder. Name the project's top folder.")
    return project.resolve() if project else None
