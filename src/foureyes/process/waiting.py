"""Ways to wait that asyncio lacks."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")


def in_thread(work: Callable[[], T]) -> asyncio.Future[T]:
    """Run blocking work in a thread of its own. The work can't be cancelled, so never cancel the future.

    The loop's executor won't do: it has few threads, these waits last as long as a child, and exit would wait for them.
    """
    loop = asyncio.get_running_loop()
    future: asyncio.Future[T] = loop.create_future()
    future.add_done_callback(mark_read)

    def run() -> None:
        try:
            settle = partial(future.set_result, work())
        except Exception as error:
            settle = partial(future.set_exception, error)
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(settle)

    threading.Thread(target=run, name="foureyes-process", daemon=True).start()
    return future


def mark_read(future: asyncio.Future[Any]) -> None:
    """Keep asyncio from logging a failure whose waiters have all left."""
    if not future.cancelled():
        future.exception()


async def despite_cancellation(future: asyncio.Future[T]) -> T:
    """Wait until the future is done. A cancellation that comes meanwhile is raised only then."""
    cancellation = None
    while not future.done():
        try:
            await asyncio.wait([future])
        except asyncio.CancelledError as error:
            cancellation = error
    if cancellation is not None:
        raise cancellation from (None if future.cancelled() else future.exception())
    return future.result()
