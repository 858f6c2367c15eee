"""The client of Codex's App Server."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack

from foureyes.codex import stored
from foureyes.codex.events import RateLimits
from foureyes.codex.lifecycle import Lifecycle
from foureyes.codex.opening import open_channel
from foureyes.codex.program import app_server_argv, app_server_command
from foureyes.codex.settings import Settings, StrPath, ThreadOptions
from foureyes.codex.thread import Thread
from foureyes.codex.wire import Account, LimitsReport, Model, Page, ThreadInfo
from foureyes.process import Launch, Receipt
from foureyes.process.waiting import despite_cancellation

if TYPE_CHECKING:
    from foureyes.codex.program import Program

T = TypeVar("T")


class Codex:
    """Runs a Codex process when one is needed, and leaves its block only once that process and its children are gone.

    command: The program, or a list with its first arguments. By default, `codex` on PATH or else the embedded one.
    env: The whole environment of the process; by default, ours.
    config: Codex settings, passed as `-c` flags.
    timeout: Seconds that Codex has to answer a request.
    idle: Seconds after which an unused process is retired, or None for never.
    records: A folder where the process is on record, so that a later run can sweep up after a crash.
    launched: The result of an earlier `launch_codex` with the same `command`, `env` and `config`.
    """

    def __init__(
        self,
        command: "Program" = None,
        *,
        env: Mapping[str, str] | None = None,
        config: Mapping[str, object] | None = None,
        timeout: float = 30,
        idle: float | None = 300,
        records: StrPath | None = None,
        launched: Launch | None = None,
    ) -> None:
        if not timeout > 0 or (idle is not None and not idle >= 0):
            raise ValueError("`timeout` must be a positive number of seconds, and `idle` can't be negative.")
        describe = partial(app_server_command, app_server_argv(command, config), env)
        self._lifecycle = Lifecycle(describe, records, launched, timeout, idle)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await despite_cancellation(asyncio.create_task(self.stop()))

    @property
    def pid(self) -> int | None:
        """The id of the process that now serves this client, if one does."""
        generation = self._lifecycle.current
        return generation.child.pid or None if generation and generation.child and not generation.ended.done() else None

    @property
    def cleanup_error(self) -> BaseException | None:
        """Why the last cleanup failed, even one that nobody waited for. The next start or stop tries it again."""
        return self._lifecycle.current.cleanup_error if self._lifecycle.current else None

    async def start(self) -> None:
        """Start the process now, rather than at the first request."""
        holder = object()
        (await self._lifecycle.acquire(holder)).drop(holder)

    async def release(self) -> Receipt:
        """Retire the process, so that another program can take its threads. A later request starts a new one."""
        return await self._lifecycle.release()

    async def stop(self) -> Receipt:
        """Retire the process for good. If this raises CleanupUnconfirmed, calling it again retries."""
        return await self._lifecycle.stop()

    async def request(self, method: str, params: object = None, *, timeout: float | None = None) -> Any:
        """Call any method of the App Server, and return its result as plain data."""
        return await self._lifecycle.call(method, {} if params is None else params, object, timeout)

    async def start_thread(
        self,
        cwd: StrPath = ".",
        *,
        ephemeral: bool = True,
        instructions: str | None = None,
        **options: Unpack[ThreadOptions],
    ) -> Thread:
        """A new thread that works in `cwd`. It is read-only and ephemeral unless told otherwise."""
        settings = Settings(cwd=Path(cwd).resolve(), ephemeral=ephemeral, **options)
        params = {"ephemeral": ephemeral, "developerInstructions": instructions}
        return Thread(self._lifecycle, await open_channel(self._lifecycle, "thread/start", settings, params))

    async def resume_thread(self, id: str, cwd: StrPath | None = None, **options: Unpack[ThreadOptions]) -> Thread:
        """Continue a persistent thread, by default in its own folder. It is read-only unless told otherwise."""
        settings = Settings(cwd=Path(cwd or (await self.read_thread(id)).cwd).resolve(), ephemeral=False, **options)
        with stored.about_thread(id):
            channel = await open_channel(self._lifecycle, "thread/resume", settings, {"threadId": id})
        return Thread(self._lifecycle, channel)

    async def read_thread(self, id: str) -> ThreadInfo:
        """Describe a thread without opening it."""
        return await stored.read(self._lifecycle, id)

    def list_threads(
        self, *, cwd: StrPath | None = None, archived: bool = False, page_size: int = 100
    ) -> AsyncIterator[ThreadInfo]:
        """The persistent threads, newest first. Pages are fetched as they are needed."""
        params = {"cwd": cwd and Path(cwd).resolve(), "archived": archived, "limit": page_size}
        return self._pages("thread/list", params, Page[ThreadInfo])

    async def archive_thread(self, id: str) -> None:
        """Close a thread and take it out of the user's list of sessions, unless it already is."""
        await stored.archive(self._lifecycle, id)

    async def unarchive_thread(self, id: str) -> None:
        """Make a thread resumable again, unless it already is."""
        await stored.unarchive(self._lifecycle, id)

    async def delete_thread(self, id: str) -> None:
        """Delete a thread, unless it is already gone."""
        await stored.delete(self._lifecycle, id)

    async def models(self) -> list[Model]:
        return [model async for model in self._pages("model/list", {}, Page[Model])]

    async def account(self) -> Account:
        return await self._lifecycle.call("account/read", {}, Account)

    async def rate_limits(self) -> RateLimits:
        """Ask for the account's limits, which needs a ChatGPT login. A turn reports them as events."""
        return (await self._lifecycle.call("account/rateLimits/read", None, LimitsReport)).rate_limits

    async def _pages(self, method: str, params: dict[str, Any], reply: type[Page[T]]) -> AsyncIterator[T]:
        cursor = None
        while True:
            page = await self._lifecycle.call(method, {**params, "cursor": cursor}, reply)
            for entry in page.data:
                yield entry
            if not (cursor := page.next_cursor):
                return
