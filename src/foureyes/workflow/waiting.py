"""Waiting for a job that runs in another process or task."""

import asyncio
from collections.abc import Callable

from foureyes.domain.events import Cancelled
from foureyes.domain.progress import Watcher, unwatched
from foureyes.domain.result import RUNNING, Result, result_of
from foureyes.domain.workflow import Workflow
from foureyes.workflow.journal import Follower
from foureyes.workflow.project import Project
from foureyes.workflow.seats import guard_requirements

POLL_SECONDS = 0.05
CANCEL_SECONDS = 30


async def wait(
    project: Project, workflow: Workflow, timeout: float | None = None, watch: Watcher = unwatched
) -> Result:
    """The workflow's result once no job is running or queued in it, or `running` after `timeout` seconds."""
    store = project.store
    with store.lock(workflow.id) as lock, store.lock(workflow.id, "queue") as queue:
        try:
            async with asyncio.timeout(timeout):
                # In this order, since a job leaves the queue only once it has the lock.
                await follow(project, workflow.id, lambda: not queue.is_shared() and not lock.is_held(), watch)
        except TimeoutError:
            return result_of(store.get(workflow.id), RUNNING)
    return project.result(project.store.get(workflow.id))


async def cancel(project: Project, workflow: Workflow) -> Result:
    """End the workflow for good. Its job sees that, interrupts its turn and cleans up."""
    guard_requirements(project, workflow)
    workflow = project.store.record(workflow.id, Cancelled())
    await wait(project, workflow, CANCEL_SECONDS)
    return result_of(project.store.get(workflow.id))


async def follow(project: Project, id: str, until: Callable[[], bool], watch: Watcher) -> None:
    """Pass on the running job's progress until the condition holds."""
    follower = Follower(project.store.job_file(id, "progress"), watch)
    while not until():
        follower.catch_up()
        await asyncio.sleep(POLL_SECONDS)
