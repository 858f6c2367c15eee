"""A folder, as foureyes sees it: its workspace, its settings, and its workflows in the store."""

import os
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from foureyes import config
from foureyes.domain.change import Base
from foureyes.domain.errors import UsageError
from foureyes.domain.requests import ReviewRequest
from foureyes.domain.result import RUNNING, Result, result_of
from foureyes.domain.text import well_formed
from foureyes.domain.workflow import Seat, Workflow
from foureyes.store import Store
from foureyes.workspace import Workspace

SESSION_VARIABLES = ("CLAUDE_CODE_SESSION_ID", "DSH_SESSION_ID", "CODEX_THREAD_ID")


def shell_sessions() -> list[str]:
    """The sessions of the coding agents in whose shell this process runs."""
    return [well_formed(os.environ[name]) for name in SESSION_VARIABLES if os.environ.get(name)]


class Project:
    """With a `session`, the working tree's workflow is that host session's own. `by_agent` says that no person asks."""

    def __init__(self, path: str | os.PathLike[str] = ".", session: str | None = None, by_agent: bool = False) -> None:
        self.path = Path(path)
        self.session = session
        self.by_agent = by_agent
        self.store = Store(config.state_folder())
        self._rules: dict[str, bytes] = {}

    @classmethod
    def of_shell(cls) -> Self:
        """This folder. In the shell of a coding agent whose session has a workflow here, that is the current one."""
        project = cls(by_agent=bool(shell_sessions()))
        with suppress(UsageError):  # outside a workspace, commands that name a workflow still work
            found = (each for each in shell_sessions() if project.store.at(Seat(project.root, session=each)))
            project.session = next(found, None)
        return project

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace.open(self.path, self.store.home)

    @property
    def root(self) -> str:
        return well_formed(str(self.workspace.root))

    @property
    def repository(self) -> str:
        return well_formed(str(self.workspace.repository))

    def seat(self, request: ReviewRequest | None = None) -> Seat:
        if request and (request.commit or request.branch):
            return Seat(self.root, subject=request.subject)
        if request and request.staged:
            return Seat(self.root, self.workspace.branch, request.subject)
        return Seat(self.root, session=self.session) if self.session else Seat(self.root, self.workspace.branch)

    def settings(self, base: Base) -> config.Loaded:
        """The repository's file is read at the base, so a change can't set its own rules."""
        name = config.REPOSITORY_FILE
        if base.tree not in self._rules:
            self._rules[base.tree] = self.workspace.read(base.tree, [name]).get(name, b"")
        try:
            shared = config.parse(self._rules[base.tree], f"{name} at the base")
        except UsageError:
            # A broken file must not keep its own repair from being reviewed.
            config.read(self.workspace.root / name)
            notice = f"{name} is broken at the base, so none of it applies until its repair is there."
            return replace(config.load(), notices=(notice,))
        return config.load(shared, partial(self.store.trusts, self.repository))

    def find(self, id: str | None = None) -> Workflow:
        """The workflow whose id starts like this, or else the one that was last asked for here."""
        if id:
            found = self.store.matching(well_formed(id))
            if len(found) != 1:
                problem = "More than one workflow has" if found else "No workflow has"
                raise UsageError(f"{problem} an id like {id!r}. Run `foureyes list --all` to see them.")
            return found[0]
        workflow = self.store.at(self.seat()) if self.session else self.store.latest(self.root, self.workspace.branch)
        if workflow is None:
            raise UsageError(f"There is no workflow in {self.root} yet. Start one with `foureyes review` or `plan`.")
        return workflow

    def enter(self, id: str | None = None) -> Workflow:
        """Find a workflow, and move to its folder."""
        workflow = self.find(id)
        if id:
            self.move(Path(workflow.seat.root))
        return workflow

    def move(self, path: Path) -> None:
        self.path = path
        self.workspace = Workspace.open(path, self.store.home)

    def result(self, workflow: Workflow) -> Result:
        if self.store.is_running(workflow):
            return result_of(workflow, RUNNING)
        # Its job may have ended since it was read.
        return result_of(self.store.get(workflow.id) if workflow.phase == "running" else workflow)
