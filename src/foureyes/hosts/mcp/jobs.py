"""The server's jobs. They belong to the server, not to the call that started them, and share one warm Codex."""

import asyncio
from collections.abc import Callable
from typing import Self

from foureyes.domain.progress import Watcher
from foureyes.domain.result import Result
from foureyes.workflow import waiting
from foureyes.workflow.engine import Engine
from foureyes.workflow.job import Job
from foureyes.workflow.prepare import stored_result
from foureyes.workflow.project import Project
from foureyes.workflow.runner import run


class Started:
    """A job from its first moment. Which workflow it is in is known once it has looked at the files."""

    def __init__(self, engine: Engine, open: Callable[[], Project], prepare: Callable[[Project], Job], watch: Watcher):
        self.workflow: str | None = None
        self.task = asyncio.create_task(self._work(engine, open, prepare, watch))

    async def _work(
        self, engine: Engine, open: Callable[[], Project], prepare: Callable[[Project], Job], watch: Watcher
    ) -> Result:
        with await asyncio.to_thread(open) as project:
            job = await asyncio.to_thread(prepare, project)
            self.workflow = job.workflow.id
            return await asyncio.to_thread(stored_result, job) or await run(job, watch, engine=engine)


class Jobs:
    """Leaving the block interrupts those that still run."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._running: set[Started] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        while tasks := [each.task for each in self._running if not each.task.done()]:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def start(self, open: Callable[[], Project], prepare: Callable[[Project], Job], watch: Watcher) -> Started:
        started = Started(self._engine, open, prepare, watch)
        self._running.add(started)
        started.task.add_done_callback(lambda _: self._running.discard(started))
        return started

    async def wait(self, project: Project, id: str, watch: Watcher) -> Result:
        """The workflow's result, once no job runs in it and none of ours is about to."""
        while True:
            result = await waiting.wait(project, project.store.get(id), watch=watch)
            if not any(each.workflow in (None, id) for each in self._running):
                return result
            await asyncio.sleep(waiting.POLL_SECONDS)
