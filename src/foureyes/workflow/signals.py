"""Ending a job in good order when its process is told to stop."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def run_until_signalled(work: Coroutine[Any, Any, T]) -> T | None:
    """Return None if a signal cancelled the work. Its cleanup runs first, and later signals leave that alone."""

    async def guarded() -> T | None:
        loop, task = asyncio.get_running_loop(), asyncio.create_task(work)

        def interrupt(*_: object) -> None:
            loop.call_soon_threadsafe(lambda: task.cancelling() or task.cancel())

        # One that is ignored, as under nohup, stays ignored.
        previous = {
            n: signal.signal(n, interrupt)
            for n in SIGNALS
            if signal.getsignal(n) != signal.SIG_IGN or n == signal.SIGINT
        }
        try:
            await asyncio.wait([task])
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
        return None if task.cancelled() else task.result()

    return asyncio.run(guarded())
