"""One request, bound to its workflow and its settings."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from foureyes.domain.events import Event
from foureyes.domain.policy import limit_reached, needs_reading
from foureyes.domain.requests import AnyRequest, PlanRequest, ReviewRequest
from foureyes.domain.text import digest
from foureyes.domain.workflow import Workflow
from foureyes.workflow.project import Project

if TYPE_CHECKING:
    from foureyes.process import Launch


class Job:
    """`tree` is what the request found when it was prepared, which saves the job a second look."""

    def __init__(self, project: Project, workflow: Workflow, request: AnyRequest, tree: str | None = None) -> None:
        self.project = project
        self.workflow = workflow
        self.request = request
        self.tree = tree
        self._recording = threading.Lock()
        self.launched: Launch | None = None
        loaded = project.settings(workflow.footing)
        settings = loaded.settings
        self.settings = replace(
            settings,
            model=request.model or settings.model,
            effort=request.effort or settings.effort,
            plan_model=request.model or settings.plan_model or settings.model,
            plan_effort=request.effort or settings.plan_effort or settings.effort,
            checks=tuple(
                dict.fromkeys((*settings.checks, *(() if isinstance(request, PlanRequest) else request.checks)))
            ),
        )
        self.notices = list(loaded.notices)
        if settings.policy != workflow.policy:
            self.notices.append(
                "This workflow keeps the policy that it started with. `--new` takes up the present one."
            )

    @property
    def records(self) -> Path:
        """Where this workflow's processes are on record."""
        return self.project.store.home / "processes" / self.workflow.id

    @property
    def brief(self) -> str:
        """A digest of what the Reviewer's thread is told once, in its first round."""
        w, plan = self.workflow, self.workflow.plan
        planned = plan and (plan.summary, plan.steps, [each.text for each in plan.requirements], plan.source)
        return digest(w.base.tree, w.task, planned, self.settings.instructions, self.settings.model)

    def key(self, request: ReviewRequest, tree: str) -> str:
        """A digest of the whole question that a round answers. The policy is pinned, so it is left out."""
        return digest(self.brief, tree, request.scope, request.focus, self.settings.checks, self.settings.effort)

    @property
    def asks_first(self) -> bool:
        """Whether the job is likely to need the model, with no check to run before that."""
        w, request = self.workflow, self.request
        if not isinstance(request, ReviewRequest):
            return True
        is_new = bool(self.tree and needs_reading(w, self.key(request, self.tree)))
        return is_new and not limit_reached(w) and not self.settings.checks

    def launch_codex(self) -> None:
        """Have Codex start while the caller imports the runner."""
        from foureyes.codex import CodexNotFound, launch_codex

        if self.asks_first and self.workflow.phase == "idle":
            with suppress(CodexNotFound, OSError):  # the job meets it again, and reports it
                self.launched = launch_codex(self.settings.codex)

    def notice(self, *texts: str) -> None:
        self.notices = list(dict.fromkeys((*self.notices, *texts)))

    def record(self, *events: Event) -> None:
        with self._recording:  # or a thread could put back an older state
            self.workflow = self.project.store.record(self.workflow.id, *events)
