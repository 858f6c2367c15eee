"""Waiting for a job that runs in another process or task."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from foureyes.domain.events import Cancelled
from foureyes.domain.progress import Watcher, unwatched
from foureyes.domain.result import Result, result_of
from foureyes.domain.workflow import Workflow
from foureyes.workflow.journal import Follower
from foureyes.workflow.project import Project

POLL_SECONDS = 0.05
CANCEL_SECONDS = 30


async def wait(
    project: Project, workflow: Workflow, timeout: float | None = None, watch: Watcher = unwatched
) -> Result:
    """The workflow's result once no job is running in it, or `running` after `timeout` seconds."""
    with project.store.lock(workflow.id) as lock, suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            await follow(project, workflow.id, lambda: not lock.is_held(), watch)
    return project.result(project.store.get(workflow.id))


async def cancel(project: Project, workflow: Workflow) -> Result:
    """End the workflow for good. Its job sees that, interrupts its turn and cleans up."""
    workflow = project.store.record(workflow.id, Cancelled())
    await wait(project, workflow, CANCEL_SECONDS)
    return result_of(project.store.get(workflow.id))


async def follow(project: Project, id: str, until: Callable[[], bool], watch: Watcher) -> bool:
    """Pass on the running job's progress until the condition holds. Return whether that took any waiting."""
    follower = Follower(project.store.job_file(id, "progress"), watch)
    waited = False
    while not until():
        waited = True
        follower.catch_up()
        await asyncio.sleep(POLL_SECONDS)
    return waited
