"""The same client without `await`, for scripts. The async one does the work, on an event loop in another thread."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Generator, Iterator
from contextlib import closing, suppress
from functools import cache, partial, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack, overload

from foureyes.codex import client, thread
from foureyes.codex.events import Event, Usage
from foureyes.codex.thread import TurnOptions, answer_in
from foureyes.codex.wire import ThreadInfo
from foureyes.process.waiting import in_thread

P = ParamSpec("P")
T = TypeVar("T")
OnEvent = Callable[[Event], object] | None

SIGNAL_CHECK_SECONDS = 0.1


@cache
def _loop(pid: int) -> asyncio.AbstractEventLoop:
    """One for each process, as a fork inherits the loop but not the thread that runs it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="foureyes-codex", daemon=True).start()
    return loop


def _wait(loop: asyncio.AbstractEventLoop, work: Awaitable[T]) -> T:
    async def awaited() -> T:
        return await work

    future = asyncio.run_coroutine_threadsafe(awaited(), loop)
    try:
        # On Windows, Ctrl-C doesn't interrupt a wait for a lock.
        while not future.done():
            with suppress(TimeoutError):
                future.exception(SIGNAL_CHECK_SECONDS)
        return future.result()
    finally:
        # After Ctrl-C, this is what interrupts a turn.
        future.cancel()


def _iterate(loop: asyncio.AbstractEventLoop, items: AsyncIterator[T]) -> Generator[T, None, None]:
    # A loop closes an abandoned generator only if `anext` was called on that loop.
    async def following() -> T | None:
        return await anext(items, None)

    while (item := _wait(loop, following())) is not None:
        yield item


def _blocking(method: Callable[Concatenate[Any, P], Awaitable[T]]) -> Callable[Concatenate[Any, P], T]:
    @wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return _wait(self._loop, method(self._async, *args, **kwargs))

    return call


def _with_async_handlers(options: dict[str, Any]) -> dict[str, Any]:
    """A handler may block, as `input` does, so each call of one gets a thread."""

    def in_background(handler: Callable[[Any], T]) -> Callable[[Any], Awaitable[T]]:
        return lambda asked: asyncio.shield(in_thread(partial(handler, asked)))

    return options | {
        name: in_background(options[name]) for name in ("on_question", "on_approval") if options.get(name)
    }


class Thread:
    """See `foureyes.codex.Thread`."""

    def __init__(self, loop: asyncio.AbstractEventLoop, opening: Awaitable[thread.Thread]) -> None:
        self._loop = loop
        self._async = _wait(loop, opening)
        self.id = self._async.id

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def model(self) -> str:
        return self._async.model

    @property
    def effort(self) -> str | None:
        return self._async.effort

    @property
    def usage(self) -> Usage:
        return self._async.usage

    @overload
    def run(
        self, text: str, *, output: None = None, on_event: OnEvent = None, **options: Unpack[TurnOptions]
    ) -> str: ...

    @overload
    def run(self, text: str, *, output: type[T], on_event: OnEvent = None, **options: Unpack[TurnOptions]) -> T: ...

    def run(
        self, text: str, *, output: type[T] | None = None, on_event: OnEvent = None, **options: Unpack[TurnOptions]
    ) -> T | str:
        # `on_event` runs in the caller's thread, where it is free to steer or interrupt.
        with closing(self.stream(text, output=output, **options)) as events:
            for event in events:
                if on_event:
                    on_event(event)
        return answer_in(event, output)

    def stream(
        self, text: str, *, output: type | None = None, **options: Unpack[TurnOptions]
    ) -> Generator[Event, None, None]:
        return _iterate(self._loop, self._async.stream(text, output=output, **options))

    def fork(self, *, ephemeral: bool = True) -> "Thread":
        return Thread(self._loop, self._async.fork(ephemeral=ephemeral))

    steer = _blocking(thread.Thread.steer)
    interrupt = _blocking(thread.Thread.interrupt)
    archive = _blocking(thread.Thread.archive)
    close = _blocking(thread.Thread.close)


class Codex:
    """See `foureyes.codex.Codex`. Here `on_question` and `on_approval` are plain functions."""

    def __init__(self, *args: Any, **options: Any) -> None:
        self._loop = _loop(os.getpid())
        self._async = client.Codex(*args, **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def cleanup_error(self) -> BaseException | None:
        return self._async.cleanup_error

    def start_thread(self, *args: Any, **options: Any) -> Thread:
        return Thread(self._loop, self._async.start_thread(*args, **_with_async_handlers(options)))

    def resume_thread(self, *args: Any, **options: Any) -> Thread:
        return Thread(self._loop, self._async.resume_thread(*args, **_with_async_handlers(options)))

    def list_threads(self, **options: Any) -> Iterator[ThreadInfo]:
        return _iterate(self._loop, self._async.list_threads(**options))

    start = _blocking(client.Codex.start)
    release = _blocking(client.Codex.release)
    stop = _blocking(client.Codex.stop)
    request = _blocking(client.Codex.request)
    read_thread = _blocking(client.Codex.read_thread)
    archive_thread = _blocking(client.Codex.archive_thread)
    unarchive_thread = _blocking(client.Codex.unarchive_thread)
    delete_thread = _blocking(client.Codex.delete_thread)
    models = _blocking(client.Codex.models)
    account = _blocking(client.Codex.account)
    rate_limits = _blocking(client.Codex.rate_limits)
