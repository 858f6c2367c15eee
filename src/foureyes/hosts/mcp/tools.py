"""The tools. Their docstrings are what the agent reads. What only a person may decide is not among them."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Annotated

from mcp.server.mcpserver import Context
from pydantic import Field

from foureyes.domain.errors import UsageError
from foureyes.domain.events import Rebased
from foureyes.domain.policy import limit_reached
from foureyes.domain.requests import RunRequest
from foureyes.hosts import dispatching
from foureyes.hosts.mcp.calls import Call
from foureyes.hosts.mcp.jobs import Jobs
from foureyes.hosts.replies import reply, still_running
from foureyes.workflow import decisions, waiting
from foureyes.workflow.job import Job
from foureyes.workflow.prepare import prepare_answer, prepare_plan, prepare_review
from foureyes.workflow.project import Project

Folder = Annotated[str, Field(description="Your working directory, absolute")]
SessionId = Annotated[str, Field(description="Only when asked for")]

TOO_SLOW = "status: running\n\nNext: Make the same call again."


class Tools:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs

    async def plan(
        self, context: Context, task: str, draft: str = "", path: Folder = "", session: SessionId = ""
    ) -> str:
        """Have Codex read the code and plan a task, or critique and adopt your `draft` of a plan. Later reviews hold
        the change to the plan's requirements."""
        return await self._run(Call(context, path, session), partial(prepare_plan, task=task, source=draft or None))

    async def answer(self, context: Context, text: str, path: Folder = "", session: SessionId = "") -> str:
        """Give the user's replies to the plan's questions."""
        return await self._run(Call(context, path, session), lambda project: prepare_answer(project, text))

    async def review(
        self,
        context: Context,
        focus: str = "",
        paths: tuple[str, ...] = (),
        everything: bool = False,
        path: Folder = "",
        session: SessionId = "",
    ) -> str:
        """Run the project's checks and have Codex review this session's changes; call it again after a fix. `focus`
        says what to look at hardest, `paths` limits it to some files, and `everything` adds the branch's changes from
        before the session."""

        def prepare(project: Project) -> Job:
            job = prepare_review(project, paths, focus=focus)
            if everything and job.workflow.fork:
                job.record(Rebased(job.workflow.fork, named=False))
            return job

        return await self._run(Call(context, path, session), prepare)

    async def wait(self, context: Context, id: str = "", path: Folder = "", session: SessionId = "") -> str:
        """Wait for the result of a call that returned `running`, or for the verdict on a dispatched plan."""
        call = Call(context, path, session)
        async with call.in_time():
            with Project() if id else await asyncio.to_thread(call.open) as project:
                if id and (dispatch := dispatching.awaited(project, id)):
                    return reply(await dispatching.wait(project, dispatch, watch=call.watch), id=id)
                id = project.find(id).id
                return reply(await self._jobs.wait(project, id, call.watch))
        return still_running(id) if id else TOO_SLOW

    async def dispute(
        self, context: Context, finding: str, reason: str, path: Folder = "", session: SessionId = ""
    ) -> str:
        """Give your evidence that a finding (F1) or an unmet requirement (R1) is mistaken. It stays open until the
        Reviewer rules on it."""
        call = Call(context, path, session)
        async with call.in_time():
            with await asyncio.to_thread(call.open) as project:
                await asyncio.to_thread(decisions.dispute, project, project.find(), finding, reason)
            return f"{finding.upper()} is disputed, and still open.\n\nNext: Fix any others, then call `review`."
        return TOO_SLOW

    async def status(
        self, context: Context, id: str = "", page: int = 1, path: Folder = "", session: SessionId = ""
    ) -> str:
        """Show the last result, or another page of it. Starts nothing."""
        call = Call(context, path, session)
        async with call.in_time():
            with Project() if id else await asyncio.to_thread(call.open) as project:
                if id and (dispatch := dispatching.awaited(project, id)):
                    return reply(dispatching.standing(project, dispatch), page, id)
                return reply(project.result(project.find(id)), page)
        return TOO_SLOW

    async def cancel(self, context: Context, path: Folder = "", session: SessionId = "") -> str:
        """Stop the running job and drop the plan. Findings that block stay open."""
        call = Call(context, path, session)
        async with call.in_time():
            with await asyncio.to_thread(call.open) as project:
                _refuse_during_run(project)
                workflow = project.store.at(project.seat()) or project.find()
                # Its successor would start with new limits.
                if limit := limit_reached(workflow):
                    raise UsageError(f"{limit.message} Only the user can decide how to go on: stop, and tell them.")
                return reply(await waiting.cancel(project, workflow))
        return TOO_SLOW

    async def _run(self, call: Call, prepare: Callable[[Project], Job]) -> str:
        def prepare_if_free(project: Project) -> Job:
            _refuse_during_run(project)
            return prepare(project)

        started = self._jobs.start(call.open, prepare_if_free, call.watch)
        async with call.in_time():
            return reply(await asyncio.shield(started.task))
        return still_running(started.workflow) if started.workflow else TOO_SLOW


def _refuse_during_run(project: Project) -> None:
    """Its editing agent would wait for the very job that waits for it."""
    workflow = project.store.at(project.seat())
    if workflow and isinstance(workflow.job, RunRequest) and project.store.is_running(workflow):
        raise UsageError("`foureyes run` is at work here, and reviews after each turn. Make your edits and finish.")
