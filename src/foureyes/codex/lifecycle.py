"""Which Codex process is the current one: at most one lives, and none starts before the last has a receipt."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from foureyes.codex.errors import Stopped
from foureyes.codex.generation import Generation
from foureyes.codex.program import GRACE
from foureyes.process import Child, Launch, Receipt, start

T = TypeVar("T")


class Lifecycle:
    """Starts a generation when one is needed, and owns it until its cleanup is confirmed."""

    def __init__(
        self,
        argv: list[str],
        env: Mapping[str, str] | None,
        records: Path | None,
        launched: Launch | None,
        timeout: float,
        idle: float | None,
    ) -> None:
        self.current: Generation | None = None
        self._argv = argv
        self._env = env
        self._records = records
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
        return await self.current.retire(Stopped(f"The {what} before this call had finished."))

    async def stop(self) -> Receipt:
        self._stopped = True
        return await self.release()

    def _begin(self) -> None:
        self.current = Generation(self._spawn, self._timeout, self._idle)

    async def _spawn(self, stdout: asyncio.Protocol) -> Child:
        launched, self._launched = self._launched, None
        return await start(
            self._argv, env=self._env, grace=GRACE, records=self._records, stdout=stdout, launched=launched
        )
