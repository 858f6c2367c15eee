"""The one job runner, under the command line, MCP, the hooks and Python."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, ExitStack, suppress

from msgspec.structs import replace

from foureyes.domain.errors import UsageError
from foureyes.domain.events import Began, Ended, Stopped
from foureyes.domain.progress import Progress, Watcher, unwatched
from foureyes.domain.requests import PlanRequest, ReviewRequest, RunRequest
from foureyes.domain.result import Result, result_of
from foureyes.domain.transitions import WorkflowCancelled
from foureyes.store import JobLock
from foureyes.workflow import failures
from foureyes.workflow.activity import Activity, AskPermission, together
from foureyes.workflow.engine import Engine
from foureyes.workflow.job import Job
from foureyes.workflow.journal import journal
from foureyes.workflow.planning import make_plan
from foureyes.workflow.prepare import stored_result
from foureyes.workflow.reviewing import review
from foureyes.workflow.waiting import follow

CANCEL_POLL_SECONDS = 0.2


async def run(
    job: Job,
    watch: Watcher = unwatched,
    *,
    engine: Engine | None = None,
    ask_permission: AskPermission | None = None,
    on_running: Callable[[], None] = lambda: None,
) -> Result:
    """Run a job once its workflow is free. Without an `engine`, every process that it started is gone on return.

    A failure is a `not_reviewed` result; only wrong usage and a failing store raise. Cancelling the task interrupts
    the job, which can be resumed. `on_running` is called once the workflow shows as running.
    """
    store = job.project.store
    with store.lock(job.workflow.id) as lock, ExitStack() as unused:
        if job.launched:
            unused.callback(job.launched.discard)
        if not lock.acquire():
            await _queue(job, lock, watch, on_running)
            if joined := _joined_result(job):
                return joined
        has_only_to_end = _was_killed_after_planning(job)
        try:
            if not has_only_to_end:
                job.record(Began(job.request))
        except WorkflowCancelled:
            return result_of(store.get(job.workflow.id))
        try:
            on_running()
            if not has_only_to_end:
                with journal(store.job_file(job.workflow.id, "progress"), watch) as tell:
                    await _attempt(job, engine, tell, ask_permission)
        finally:
            job.record(Ended())
    return result_of(job.workflow)


async def run_all(jobs: Sequence[Job], watchers: Sequence[Watcher]) -> list[Result]:
    """Several workflows at once, on one Codex, with one pause for all when the provider asks for it."""
    slots = asyncio.Semaphore(jobs[0].settings.concurrency)

    async def run_one(job: Job, watch: Watcher) -> Result:
        async with slots:
            result = await asyncio.to_thread(stored_result, job) or await run(job, watch, engine=engine)
        watch(Progress(result.status.replace("_", " "), result.usage.tokens, lasting=True))
        return result

    async with Engine(jobs[0].records) as engine:
        return await together(*map(run_one, jobs, watchers))


async def _queue(job: Job, lock: JobLock, watch: Watcher, on_running: Callable[[], None]) -> None:
    project, id = job.project, job.workflow.id
    ahead = project.store.get(id)
    # The caller may be that run's own editing agent, and then each would wait for the other.
    if isinstance(ahead.job, RunRequest) and ahead.phase == "running" and not isinstance(job.request, RunRequest):
        raise UsageError(f"`foureyes run` is at work here, and does the reviewing. See `foureyes status {id}`.")
    with project.store.lock(id, "queue") as queue:
        await follow(project, id, queue.share, watch)
        on_running()
        watch(Progress("Waiting for the job that is running in this workflow"))
        await follow(project, id, lock.acquire, watch)
    job.tree = None


def _joined_result(job: Job) -> Result | None:
    """The plan or the failure of an identical job that has just ended. A verdict is found again by its tree."""
    workflow, earlier = job.project.store.get(job.workflow.id), job.workflow
    outcome = workflow.outcome
    is_failure = outcome.status == "not_reviewed" and outcome.reason not in ("interrupted", "stale", "usage", "pending")
    is_plan = isinstance(job.request, PlanRequest) and outcome.is_plan
    return (
        result_of(workflow) if workflow != earlier and workflow.job == job.request and (is_failure or is_plan) else None
    )


def _was_killed_after_planning(job: Job) -> bool:
    """Whether this very job stored its plan, and then died while it cleaned up. The caller holds the lock."""
    if isinstance(job.request, ReviewRequest):
        return False
    w = job.project.store.get(job.workflow.id)
    return w.outcome.is_plan and w.phase == "running" and w.job == job.request


async def _attempt(job: Job, engine: Engine | None, watch: Watcher, ask_permission: AskPermission | None) -> None:
    try:
        async with AsyncExitStack() as stack:
            engine = engine or await stack.enter_async_context(Engine(job.records))
            if job.launched:
                engine.codex(job.settings.codex, job.launched)
            await _until_cancelled(Activity(job, engine, watch, ask_permission))
    except WorkflowCancelled:
        pass
    except failures.EXPECTED as error:
        with suppress(WorkflowCancelled):
            job.record(Stopped(replace(failures.outcome_of(error), notices=tuple(job.notices))))
        if isinstance(error, failures.MISCONFIGURED):
            raise UsageError(str(error)) from error


async def _until_cancelled(activity: Activity) -> None:
    """`cancel` can come from any process, so it arrives through the store."""
    job = activity.job
    done = asyncio.Event()

    async def work() -> None:
        await _carry_out(activity)
        done.set()

    async def watch_store() -> None:
        while not done.is_set():
            if job.project.store.is_cancelled(job.workflow.id):
                raise WorkflowCancelled(job.workflow.id)
            with suppress(TimeoutError):
                await asyncio.wait_for(done.wait(), CANCEL_POLL_SECONDS)

    await together(work(), watch_store())


async def _carry_out(activity: Activity) -> None:
    request = activity.job.request
    if isinstance(request, ReviewRequest):
        await review(activity, request)
    elif isinstance(request, PlanRequest):
        activity.job.record(await make_plan(activity, request))
    else:
        from foureyes.workflow.implementing import implement

        await implement(activity, request)
