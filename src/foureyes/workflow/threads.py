"""The Codex threads of a workflow. The store is the truth, and these are a cache."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from foureyes.codex import CodexError, Thread, ThreadLost
from foureyes.domain.events import ThreadDropped, ThreadStarted
from foureyes.workflow import prompts
from foureyes.workflow.activity import Activity, together

TIDY_SECONDS = 5


Opener = Callable[[Path, Sequence[Path]], AbstractAsyncContextManager[Thread]]


class Opened(NamedTuple):
    thread: Thread
    deny: list[Path]
    can_read: bool


class Reviewer:
    """The Reviewer's thread for one round. It can be opened ahead of need, and fails only whoever waits for it."""

    def __init__(self, activity: Activity) -> None:
        self._activity = activity
        self._cleanup = AsyncExitStack()
        self._opening: asyncio.Task[Opened] | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *failure: Any) -> None:
        if self._opening:
            # Left to finish, so that a thread which Codex has made is on record, and is tidied away.
            await asyncio.wait([self._opening], timeout=TIDY_SECONDS)
            self._opening.cancel()
            await asyncio.gather(self._opening, return_exceptions=True)
        await self._cleanup.__aexit__(*failure)

    def begin(self, folder: Path) -> asyncio.Task[Opened]:
        self._opening = self._opening or asyncio.create_task(self._open(folder))
        return self._opening

    async def opened(self, folder: Path) -> Opened:
        return await self.begin(folder)

    async def _open(self, folder: Path) -> Opened:
        opener = partial(_reviewer_thread, self._activity)
        return await self._cleanup.enter_async_context(prepared(self._activity, folder, opener))


@asynccontextmanager
async def prepared(activity: Activity, folder: Path, opener: Opener) -> AsyncIterator[Opened]:
    """Find what to deny while Codex starts, and try its sandbox while the thread opens."""
    project = activity.job.project
    _, credentials = await together(activity.codex.start(), asyncio.to_thread(project.workspace.credentials))
    deny = [project.store.home, *credentials]
    async with AsyncExitStack() as stack:
        opening = stack.enter_async_context(opener(folder, deny))
        thread, reads = await together(opening, activity.engine.sandbox_reads(activity.codex, folder))
        yield Opened(thread, deny, reads)


@asynccontextmanager
async def passing_thread(
    activity: Activity, role: str, model: str | None, folder: Path, deny: Sequence[Path]
) -> AsyncIterator[Thread]:
    """A thread for one answer, which leaves nothing on disk."""
    thread = await activity.codex.start_thread(cwd=folder, instructions=prompts.text(role), model=model, deny=deny)
    try:
        yield thread
    finally:
        with suppress(CodexError):
            await thread.close()


@asynccontextmanager
async def _reviewer_thread(activity: Activity, folder: Path, deny: Sequence[Path]) -> AsyncIterator[Thread]:
    """The workflow's thread if it was given the present brief, or else a new one."""
    job, codex = activity.job, activity.codex
    if job.settings.ephemeral:
        async with passing_thread(activity, "reviewer", job.settings.model, folder, deny) as thread:
            yield thread
        return
    known = job.workflow.thread if job.workflow.thread and job.workflow.rounds[-1].brief == job.brief else None
    try:
        if known:
            await codex.unarchive_thread(known)
            thread = await codex.resume_thread(known, cwd=folder, model=job.settings.model, deny=deny)
        else:
            instructions = prompts.text("reviewer")
            thread = await codex.start_thread(
                cwd=folder, ephemeral=False, instructions=instructions, model=job.settings.model, deny=deny
            )
            job.record(ThreadStarted(thread.id))
        yield thread
    except ThreadLost:
        if known:
            job.record(ThreadDropped(known, lost=True))
        raise
    finally:
        with suppress(CodexError, TimeoutError):
            await asyncio.wait_for(_tidy(activity), TIDY_SECONDS)


async def _tidy(activity: Activity) -> None:
    """Keep our threads out of the user's history: archive the one that the next round needs, and delete the rest."""
    job = activity.job
    if job.workflow.thread:
        with suppress(CodexError):
            await activity.codex.archive_thread(job.workflow.thread)
    for thread in set(job.workflow.threads) - {job.workflow.thread}:
        await activity.codex.delete_thread(thread)
        job.record(ThreadDropped(thread))
