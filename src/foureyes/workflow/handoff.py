"""Giving the Reviewer's thread to a person, to go on with in Codex itself."""

import shlex

from msgspec import Struct

from foureyes.codex import ThreadLost, find_codex
from foureyes.domain.errors import FoureyesError, UsageError
from foureyes.domain.events import ThreadDropped
from foureyes.domain.progress import Watcher
from foureyes.domain.workflow import Workflow
from foureyes.workflow.engine import Engine
from foureyes.workflow.failures import explained
from foureyes.workflow.job import Job
from foureyes.workflow.project import Project
from foureyes.workflow.waiting import follow


class Handoff(Struct, frozen=True):
    workflow: str
    thread: str
    command: str


async def hand_off(project: Project, workflow: Workflow, watch: Watcher) -> Handoff:
    """Waits for a running job, so that no process of ours has the thread when this returns. We never use it again."""
    with project.store.lock(workflow.id) as lock:
        await follow(project, workflow.id, lock.acquire, watch)
        workflow = project.store.get(workflow.id)
        thread = workflow.thread
        if thread is None or workflow.job is None:
            raise UsageError(
                f"Workflow {workflow.id} has no Reviewer thread to hand over. Run `foureyes review` first."
            )
        job = Job(project, workflow, workflow.job)
        with explained():
            async with Engine(job.records) as engine:
                codex = engine.codex(job.settings.codex)
                try:
                    await codex.unarchive_thread(thread)
                except ThreadLost as error:
                    job.record(ThreadDropped(thread, lost=True))
                    raise FoureyesError(
                        "Codex no longer has the Reviewer's thread, so there is none to hand over."
                    ) from error
        job.record(ThreadDropped(thread))
    # Our permission profile isn't in the user's configuration, so Codex needs a sandbox named in its place.
    command = [*find_codex(job.settings.codex), "resume", "-s", "read-only", "-C", workflow.seat.root, thread]
    return Handoff(workflow.id, thread, shlex.join(command))
