"""A job while it runs."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from foureyes.codex import Codex
from foureyes.domain.progress import Progress, Watcher
from foureyes.workflow.engine import Engine
from foureyes.workflow.job import Job

AskPermission = Callable[[str], Awaitable[bool]]


class Activity:
    def __init__(self, job: Job, engine: Engine, watch: Watcher, ask_permission: AskPermission | None) -> None:
        self.job = job
        self.engine = engine
        self.ask_permission = ask_permission
        self.tokens = 0
        self._watch = watch

    @property
    def codex(self) -> Codex:
        return self.engine.codex(self.job.settings.codex)

    def say(self, text: str, lasting: bool = False) -> None:
        self._watch(Progress(text, self.tokens, lasting))


async def together(*work: Coroutine[Any, Any, Any]) -> list[Any]:
    """Like `gather`, but the first failure ends the rest before it is raised."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(each) for each in work]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]
