"""Which Codex process is the current one: at most one lives, and none starts before the last has a receipt."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from foureyes.codex.errors import Stopped
from foureyes.codex.generation import Generation
from foureyes.codex.settings import StrPath
from foureyes.process import Launch, Receipt
from foureyes.process.launching import Command
from foureyes.process.spawning import create
from foureyes.process.waiting import in_thread

T = TypeVar("T")


class Lifecycle:
    """Starts a generation when one is needed, and owns it until its cleanup is confirmed."""

    def __init__(
        self,
        describe: Callable[[], Command],
        records: StrPath | None,
        launched: Launch | None,
        timeout: float,
        idle: float | None,
    ) -> None:
        self.current: Generation | None = None
        self._create = partial(create, describe, records, launched)
        self._launched = launched
        self._timeout = timeout
        self._idle = idle
        self._stopped = False

    async def acquire(self, holder: object) -> Generation:
        """A started generation, held until the caller drops `holder` from it."""
        generation = self.current
        while generation is None or generation.ended.done():
            if self._stopped:
                raise Stopped("This client was stopped. Make a new one.")
            if generation:
                await generation.retire(generation.ended.result())
            # Another waiter may have started the successor meanwhile.
            if self.current is generation and not self._stopped:
                self._begin()
            generation = self.current
        generation.hold(holder)
        if not generation.started.is_set():
            try:
                await generation.started.wait()
                if generation.ended.done():
                    raise generation.ended.result()
            except BaseException:
                generation.drop(holder)
                raise
        return generation

    async def call(self, method: str, params: object, reply: type[T], timeout: float | None = None) -> T:
        holder = object()
        generation = await self.acquire(holder)
        try:
            return await generation.call(method, params, reply, timeout)
        finally:
            generation.drop(holder)

    async def release(self) -> Receipt:
        if self.current is None and self._launched:
            self._begin()
        if self.current is None:
            return Receipt("proven")
        what = "client was stopped" if self._stopped else "Codex process was released"
        receipt = await self.current.retire(Stopped(f"The {what} before this call had finished."))
        if self._launched:
            # It was taken over or discarded by now, but the discarding may have failed.
            await asyncio.shield(in_thread(self._launched.discard))
        return receipt

    async def stop(self) -> Receipt:
        self._stopped = True
        return await self.release()

    def _begin(self) -> None:
        self.current = Generation(self._create, self._timeout, self._idle)
