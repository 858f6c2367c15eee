"""What every editing agent looks like to its caller."""

import asyncio
import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

from foureyes.domain.errors import FoureyesError
from foureyes.domain.text import one_line
from foureyes.executors.step import MAX_LINE, AskPermission, Step
from foureyes.process import Child, start

START_SECONDS = 120
MAX_TEXT = 65_536


class ExecutorError(FoureyesError):
    """The editing agent failed. Its processes are gone, and its edits so far are still in the workspace."""


@dataclass(frozen=True)
class Reply:
    """The end of the agent's final message, what it was refused, and the session to resume with, if any."""

    text: str
    denied: list[str]
    session: str | None


@dataclass(frozen=True)
class Launch:
    name: str
    argv: list[str]
    cwd: Path
    records: Path | None

    @property
    def env(self) -> dict[str, str]:
        # Claude Code may refuse to start inside itself. Our caller reviews, so the agent's own gate must not.
        return {name: value for name, value in os.environ.items() if name != "CLAUDECODE"} | {"FOUREYES_GATE": "off"}

    async def start(self, *args: str) -> Child:
        try:
            return await start([*self.argv, *args], cwd=self.cwd, env=self.env, records=self.records)
        except OSError as error:
            raise self.failure(f"could not be started: {error}") from error

    def failure(self, cause: str) -> ExecutorError:
        return ExecutorError(
            f"The executor {self.name!r} {cause.rstrip('. ')}. "
            "Check that it works by itself in this folder, with its login and settings, then resume."
        )


class Executor(ABC):
    """One conversation with an agent. `session` names it as soon as it has a prompt in it, even if that one fails."""

    def __init__(
        self, launch: Launch, ask_permission: AskPermission | None, on_progress: Callable[[str], None]
    ) -> None:
        self.session: str | None = None
        self._launch = launch
        self._ask_permission = ask_permission
        self._on_progress = on_progress
        self._resources = AsyncExitStack()
        self._step: Step | None = None
        self._closed = False

    @property
    def remembers(self) -> bool:
        """Whether the agent knows the earlier prompts. If not, the next one must stand alone."""
        return self.session is not None

    async def open(self, session: str | None) -> None:
        try:
            async with asyncio.timeout(START_SECONDS):
                await self._begin(session)
        except TimeoutError:
            raise self._launch.failure(f"did not answer within {START_SECONDS} s of starting") from None

    async def send(self, prompt: str, timeout: float) -> Reply:
        """Have the agent work on `prompt`. A failure, or a cancellation, stops it for good."""
        if self._closed:
            raise ExecutorError(f"The executor {self._launch.name!r} was stopped. Open it again.")
        try:
            async with asyncio.timeout(timeout) as deadline:
                step = self._step = Step(deadline, self._ask_permission)
                text = await self._converse(prompt.encode(errors="replace").decode(), step)
        except BaseException as error:
            await self.close()
            if isinstance(error, TimeoutError):
                raise ExecutorError(
                    f"The executor {self._launch.name!r} did not finish within {timeout:g} s, and was stopped. "
                    "Its edits are kept. Resume, or allow it more time."
                ) from None
            raise
        finally:
            self._step = None
        await self._rest()
        return Reply(text[-MAX_TEXT:].strip(), step.denied, self.session)

    async def close(self) -> None:
        self._closed = True
        await self._resources.aclose()

    async def _begin(self, session: str | None) -> None:  # noqa: B027
        """Get ready for a prompt, and set `self.session` if `session` could be resumed."""

    @abstractmethod
    async def _converse(self, prompt: str, step: Step) -> str:
        """Return the agent's final message."""

    async def _rest(self) -> None:  # noqa: B027
        """Called after each reply, outside the deadline."""

    async def _start(self, *args: str) -> Child:
        return await self._resources.enter_async_context(await self._launch.start(*args))

    def _report(self, activity: str) -> None:
        if line := one_line(activity, MAX_LINE):
            self._on_progress(line)
