"""Getting one valid answer from the model: retries, the repair turn, and storing what was paid for."""

import random
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from os.path import basename
from typing import TypeVar

import msgspec

from foureyes import codex
from foureyes.domain.events import Answered, Spent
from foureyes.domain.policy import LimitReached, over_budget
from foureyes.domain.text import digest
from foureyes.domain.usage import Usage
from foureyes.domain.workflow import Answer
from foureyes.workflow import prompts
from foureyes.workflow.accounting import note_limits
from foureyes.workflow.activity import Activity

T = TypeVar("T")

MAX_REQUESTS = 12  # failed ones for one answer, Codex's own retries included
FIRST_PAUSE_SECONDS = 1.0
NETWORK_SECONDS = 10  # enough for a blip, and a wrong address shows soon
ONE_TURN = Usage(turns=1)


async def ask(
    activity: Activity,
    subject: str,
    prompt: str,
    output: type[T],
    effort: str | None,
    open_thread: Callable[[], AbstractAsyncContextManager[codex.Thread]],
) -> tuple[T, Answer]:
    """An answer that an interrupted job stored for this subject and prompt is used as it is."""
    job, key = activity.job, digest(subject, prompt)
    if answer := job.workflow.answers.get(key):
        return msgspec.json.decode(answer.json, type=output), answer
    if outcome := over_budget(job.workflow):
        raise LimitReached(outcome)
    async with open_thread() as thread:
        value = await Exchange(activity, thread, effort).valid_answer(prompt, output)
        json, complete = msgspec.json.encode(value).decode(), getattr(value, "complete", True)
        answer = Answer(json, thread.model, effort or thread.effort, thread.id, complete)
        job.record(Spent(ONE_TURN, thread.model), Answered(key, answer))
    return value, answer


class Exchange:
    def __init__(self, activity: Activity, thread: codex.Thread, effort: str | None) -> None:
        self._activity = activity
        self._thread = thread
        self._effort = effort
        self._failed_requests = 0
        self._failing_since: float | None = None
        self._billed = thread.usage

    async def valid_answer(self, prompt: str, output: type[T]) -> T:
        try:
            return await self._answer(prompt, output)
        except codex.InvalidAnswer as error:
            self._activity.say("The answer did not fit the schema; asking once more", lasting=True)
            return await self._answer(prompts.text("repair").format(problem=error.detail), output)
        finally:
            self._bill()

    async def _answer(self, prompt: str, output: type[T]) -> T:
        activity, settings = self._activity, self._activity.job.settings
        pause = FIRST_PAUSE_SECONDS
        while True:
            await activity.engine.unpaused()
            try:
                return await self._thread.run(
                    prompt,
                    output=output,
                    effort=self._effort,
                    timeout=settings.turn_timeout,
                    silence=settings.silence_timeout,
                    on_event=self._report,
                )
            except codex.InvalidAnswer:
                activity.job.record(Spent(ONE_TURN, self._thread.model))
                raise
            except codex.TurnFailed as error:
                delay = pause * random.uniform(0.5, 1)
                if not self._may_retry(error, delay):
                    raise
                activity.say(f"Trying again in {delay:.0f} s: {error}", lasting=True)
                activity.engine.pause(delay)
                # The thread has kept the prompt, so it isn't sent twice.
                prompt, pause = prompts.text("retry"), pause * 2

    def _may_retry(self, error: codex.TurnFailed, delay: float) -> bool:
        self._failed_requests += 1 + error.retries
        self._failing_since = self._failing_since or time.monotonic()
        budget = self._activity.job.settings.retry_budget
        budget = min(budget, NETWORK_SECONDS) if error.kind == "network" else budget
        in_budget = time.monotonic() + delay - self._failing_since <= budget
        return error.transient and in_budget and self._failed_requests < MAX_REQUESTS

    def _report(self, event: codex.Event) -> None:
        activity = self._activity
        match event:
            case codex.CommandStarted(command=command, reads=reads):
                activity.say(f"Reading {', '.join(map(basename, reads))}" if reads else f"Running {command}")
            case codex.Reasoning(text=text):
                activity.say(text.strip().partition("\n")[0].strip("*"))
            case codex.Retrying(reason=reason):
                self._failing_since = self._failing_since or time.monotonic()
                activity.say(f"Codex is retrying: {reason}")
            case codex.RateLimits():
                note_limits(activity.job.project.store, event)
            case codex.Usage():
                self._bill()
                activity.say("Codex is thinking")

    def _bill(self) -> None:
        """Stored request by request, so that a killed job's tokens are counted too."""
        spent, self._billed = self._thread.usage - self._billed, self._thread.usage
        if spent.input or spent.output:
            self._activity.tokens += spent.input + spent.output
            self._activity.job.record(Spent(Usage(0, spent.input, spent.cached, spent.output), self._thread.model))
