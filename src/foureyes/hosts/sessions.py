"""Which sessions are alive, and which of them a process works for.

A session lives until its host says otherwise or dies. Hooks and the MCP server all descend from that host.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from foureyes.domain.errors import UsageError
from foureyes.domain.workflow import Seat
from foureyes.process.identity import birth_of, current_boot, current_namespace, is_alive
from foureyes.store import Store
from foureyes.store.sessions import HostProcess, Session, Sessions
from foureyes.workflow.project import Project

# What can stand between a host and its hook, and ends with the hook.
LAUNCHERS = {"sh", "bash", "dash", "ash", "zsh", "fish", "env", "cmd", "powershell", "pwsh", "uv", "uvx", "foureyes"}


def gate_is_off() -> bool:
    return os.environ.get("FOUREYES_GATE") == "off"


def is_live(session: Session | None) -> bool:
    process = session and session.process
    if not process or process.boot != current_boot():
        return False
    # From inside a sandbox the host can't be seen, so its word has to do.
    return process.namespace != current_namespace() or is_alive(process.pid, process.birth)


def live_sessions(store: Store) -> list[Session]:
    return list(filter(is_live, Sessions(store.database).unended()))


def enter(project: Project, host: str, afresh: bool = False) -> Session:
    """Register the project's session, if need be. If its agent has wandered off, the project goes back to its folder.

    With `afresh` it is registered in any case, since another process may have resumed it.
    """
    assert project.session
    sessions = Sessions(project.store.database)
    known = sessions.get(project.session)
    if known and is_live(known):
        if not _is_same_repository(project, known):
            project.move(Path(known.root))
        if project.root == known.root and not afresh:
            return known
    if Path.home().resolve().is_relative_to(project.workspace.root):
        raise UsageError(f"{project.root} holds all of your files. Start the agent in a project's folder.")
    return sessions.register(project.session, host, project.root, _host_process())


def callers(store: Store, named: Sequence[str]) -> list[Session]:
    """The sessions that this process may be working for: one that the host named, or else all of that host's.

    The nearest host counts, since one that was started from another's shell inherits the other's variables.
    """
    live = [] if gate_is_off() else live_sessions(store)
    if not live:
        return []
    import psutil

    for ancestor in psutil.Process().parents():
        if hosted := [each for each in live if each.process and each.process.pid == ancestor.pid]:
            return [each for each in hosted if each.id in named] or hosted
    return [each for each in live if each.id in named]


def _is_same_repository(project: Project, session: Session) -> bool:
    """Another worktree of it is where the work has moved to."""
    if project.path == Path(session.root):
        return True
    workflow = project.store.at(Seat(session.root, session=session.id))
    try:
        return project.root == session.root or bool(workflow and workflow.repository == project.repository)
    except UsageError:
        return False


def _host_process() -> HostProcess:
    import psutil

    process = ours = psutil.Process()
    for process in ours.parents():
        # On Windows a virtual environment's Python is itself a launcher, with the same arguments.
        is_python_launcher = os.name == "nt" and process.cmdline()[1:] == ours.cmdline()[1:]
        if Path(process.name()).stem.lower() not in LAUNCHERS and not is_python_launcher:
            break
    return HostProcess(process.pid, birth_of(process.pid) or "", current_boot(), current_namespace())
