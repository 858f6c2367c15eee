"""What jobs can share: a Codex process, and the pause after the provider has asked for one."""

import asyncio
import time
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Self

from foureyes.codex import Codex
from foureyes.codex.readonly import can_read
from foureyes.process import Launch

IDLE_SECONDS = 300


class Engine:
    """Codex starts when a job first needs it, retires when idle, and is proven gone when the block ends."""

    def __init__(self, records: Path, idle: float = IDLE_SECONDS) -> None:
        self._records = records
        self._idle = idle
        self._clients: dict[str | None, Codex] = {}
        self._cleanup = AsyncExitStack()
        self._paused_until = 0.0
        self._readable: set[tuple[Codex, Path]] = set()
        self._probing = asyncio.Lock()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._cleanup.aclose()

    def codex(self, setting: str | None, launched: Launch | None = None) -> Codex:
        if setting not in self._clients:
            self._clients[setting] = Codex(setting, idle=self._idle, records=self._records, launched=launched)
            self._cleanup.push_async_exit(self._clients[setting])
        return self._clients[setting]

    async def sandbox_reads(self, codex: Codex, folder: Path) -> bool:
        """One success holds for the folders beside this one too, such as the checkouts of other branches."""
        place = (codex, folder.parent)
        async with self._probing:
            if place not in self._readable and await can_read(codex.request, folder):
                self._readable.add(place)
        return place in self._readable

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    async def unpaused(self) -> None:
        while (remaining := self._paused_until - time.monotonic()) > 0:
            await asyncio.sleep(remaining)
