"""One Codex process, from its spawn to its receipt."""

import asyncio
import math
import re
from collections.abc import Awaitable, Callable, Coroutine
from functools import cache
from typing import Any, TypeVar

import msgspec

from foureyes.codex.ending import why_it_ended
from foureyes.codex.errors import CodexError, CodexTooOld, RequestTimeout, RpcError, Stopped
from foureyes.codex.hello import HELLO
from foureyes.codex.locate import INSTALL
from foureyes.codex.router import Router
from foureyes.codex.wire import Greeting
from foureyes.process import Child, Receipt
from foureyes.process.waiting import mark_read
from foureyes.rpc import UNREADABLE, Connection, ErrorReply

T = TypeVar("T")
Spawn = Callable[[], Awaitable[Child]]

OLDEST_VERSION = (0, 173, 0)
# Codex queues 128 requests. Past that it answers OVERLOADED, or not at all.
WINDOW = 96
OVERLOADED = -32001
OVERLOAD_RETRIES = 6
FIRST_PAUSE = 0.05


class Generation:
    """A process with its pipes, calls, threads and tasks. It shares none of them, so it can't touch a successor.

    It lives while someone holds it, and `idle` seconds longer. `ended` is the first cause of its end, with which
    everything that is pending or tried later fails.
    """

    def __init__(self, spawn: Spawn, timeout: float, idle: float | None) -> None:
        self._loop = asyncio.get_running_loop()
        self.timeout = timeout
        self.ended: asyncio.Future[Exception] = self._loop.create_future()
        self.router = Router(self)
        self.connection = Connection(self.router, WINDOW)
        self.child: Child | None = None
        self.started = asyncio.Event()
        self._idle = idle
        self._idle_timer: asyncio.TimerHandle | None = None
        self._holders: set[object] = set()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._lookups: dict[str, asyncio.Task[Any]] = {}
        self._cleanup: asyncio.Task[Receipt] | None = None
        self._spawning = self.run(self._spawn(spawn))

    def hold(self, holder: object) -> None:
        self._holders.add(holder)
        if self._idle_timer:
            self._idle_timer.cancel()
            self._idle_timer = None

    def drop(self, holder: object) -> None:
        self._holders.discard(holder)
        if self._holders or self._idle_timer or self.ended.done():
            return
        if not self.started.is_set():
            self.end(Stopped("Nobody was waiting for Codex to start any more."))
        elif self._idle is not None:
            self._idle_timer = self._loop.call_later(self._idle, self.end, Stopped("Codex was retired as idle."))

    def run(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Own a task that ends by itself once this generation has ended. Nobody has to read its outcome."""
        task = self._loop.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(mark_read)
        return task

    async def call(self, method: str, params: object, reply: type[T], timeout: float | None = None) -> T:
        """Send a request, again if Codex is overloaded, and decode its result. One deadline covers all attempts."""
        timeout = timeout or self.timeout
        deadline = self._loop.time() + timeout
        attempt = 0
        while True:
            try:
                result: T = _decoder(reply)(await self.connection.call(method, params, deadline))  # type: ignore[arg-type]
                return result
            except TimeoutError:
                raise no_answer(method, timeout) from None
            except UNREADABLE as error:
                raise unreadable(method, error) from None
            except ErrorReply as error:
                fault = error.fault
            pause = _backoff(attempt) if fault.code == OVERLOADED else math.inf
            if attempt == OVERLOAD_RETRIES or self._loop.time() + pause >= deadline:
                raise RpcError(method, fault.code, fault.message, fault.data)
            await asyncio.wait([self.ended], timeout=pause)
            attempt += 1

    def look_up(self, method: str, params: object, reply: type[T]) -> Awaitable[T]:
        """Like `call`, for a request that changes nothing: equal ones at the same time share one, and its result."""
        key = repr((method, params, reply))
        if key not in self._lookups:
            self._lookups[key] = self.run(self.call(method, params, reply))
            self._lookups[key].add_done_callback(lambda _: self._lookups.pop(key))
        return asyncio.shield(self._lookups[key])

    def end(self, cause: Exception) -> None:
        """Fail all that is pending, and begin the cleanup. Only the first cause counts."""
        if self.ended.done():
            return
        self.ended.set_result(cause)
        self.started.set()
        if self._idle_timer:
            self._idle_timer.cancel()
        self.connection.close(cause)
        self.router.close(cause)
        self._cleaning()

    async def retire(self, cause: Exception) -> Receipt:
        """End, and wait for the one cleanup that all callers share. After a failed one, try again."""
        self.end(cause)
        return await asyncio.shield(self._cleaning())

    @property
    def cleanup_error(self) -> BaseException | None:
        task = self._cleanup
        return task.exception() if task and task.done() and not task.cancelled() else None

    def _cleaning(self) -> asyncio.Task[Receipt]:
        if self._cleanup is None or self._cleanup.cancelled() or self.cleanup_error:
            self._cleanup = self._loop.create_task(self._clean_up())
            self._cleanup.add_done_callback(mark_read)
        return self._cleanup

    async def _clean_up(self) -> Receipt:
        # The spawn is never cancelled: its process would be nobody's if the cleanup then had to be retried.
        await asyncio.wait([self._spawning])
        receipt = await self.child.stop() if self.child else Receipt("proven")
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=self.timeout)
        return receipt

    async def _spawn(self, spawn: Spawn) -> None:
        try:
            self.child = await spawn()
            # The process has had this request since it started, so the reply may be the first thing that is read.
            greeting = self.run(self.call("initialize", HELLO, Greeting))
            await self.child.open(self.connection)
        except Exception as error:
            self.end(error)
        else:
            self.connection.open(self.child.stdin.transport, already_sent=1)
            self.run(self._watch(self.child))
            self.run(self._greet(greeting))

    async def _watch(self, child: Child) -> None:
        self.end(await why_it_ended(child, self.connection.broken, self.ended))

    async def _greet(self, greeting: Awaitable[Greeting]) -> None:
        try:
            _check_version((await greeting).user_agent)
        except Exception as error:
            self.end(error)
        else:
            self.connection.notify("initialized")
            self.started.set()


def no_answer(method: str, timeout: float) -> RequestTimeout:
    return RequestTimeout(f"Codex did not answer {method} within {timeout:g} seconds. Try again.")


def unreadable(method: str, error: Exception) -> CodexError:
    return CodexError(f"Codex's reply to {method} can't be read: {error}. Update foureyes.")


def _check_version(user_agent: str) -> None:
    found = re.match(r"[^/]*/(\d+)\.(\d+)\.(\d+)", user_agent)
    # A build from source calls itself 0.0.0.
    if found and (0, 0, 0) < tuple(map(int, found.groups())) < OLDEST_VERSION:
        version, oldest = ".".join(found.groups()), ".".join(map(str, OLDEST_VERSION))
        raise CodexTooOld(f"Codex {version} is too old. Install {oldest} or later, for example with `{INSTALL}`.")


@cache
def _decoder(reply: type) -> Callable[[msgspec.Raw], Any]:
    return msgspec.json.Decoder(reply).decode


def _backoff(attempt: int) -> float:
    import random

    return FIRST_PAUSE * 2.0**attempt * random.uniform(0.5, 1.5)
