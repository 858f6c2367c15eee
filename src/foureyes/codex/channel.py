"""A thread as one Codex process has it loaded."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from foureyes.codex.errors import CodexError, ThreadLost
from foureyes.codex.events import Usage
from foureyes.codex.generation import Generation
from foureyes.codex.settings import Settings
from foureyes.codex.wire import ModelRerouted, TurnCompleted, TurnNote, TurnStarted, UsageUpdated

if TYPE_CHECKING:
    from foureyes.codex.turn import Turn

UNLOAD_SECONDS = 5.0


class Channel:
    """Lets one turn of ours run at a time, and none while one that another program queued is running.

    It holds its generation while a turn runs, and for as long as the thread exists nowhere else.
    """

    def __init__(self, generation: Generation, id: str, settings: Settings, *, saved: bool) -> None:
        self.generation = generation
        self.id = id
        self.settings = settings
        self.saved = saved
        self.turn: Turn | None = None
        self.running: str | None = None
        self.rerouted_to: str | None = None
        self.spent = Usage()
        self.reported = Usage()
        self.lost: Exception | None = None
        self._changed = asyncio.Event()
        self._unloaded = asyncio.Event()
        self._closing: asyncio.Task[None] | None = None
        generation.router.channels[id] = self
        self._update()

    def receive(self, note: TurnNote, size: int) -> None:
        self._track(note)
        if self.turn:
            self.turn.receive(note, size)

    async def claim(self, turn: "Turn") -> None:
        """Wait until the thread is free: Codex would merge a second turn into the running one."""
        while not self.lost and (self.turn or self.running):
            await self._changed.wait()
        if self.lost:
            raise self.lost
        self.turn = turn
        self._update()

    def vacate(self) -> None:
        self.turn = None
        self._update()

    def close(self) -> asyncio.Task[None]:
        """End our turn, if any, and have Codex unload the thread."""
        if self._closing is None:
            self._refuse(ThreadLost(f"Thread {self.id} was closed."))
            self._closing = self.generation.run(self._unload())
        return self._closing

    def unloaded(self) -> None:
        self.lose(ThreadLost(f"Thread {self.id} was closed, archived or deleted."))

    def lose(self, cause: Exception) -> None:
        """Codex no longer has the thread, so nothing runs on it."""
        self._unloaded.set()
        if self.generation.router.channels.get(self.id) is self:
            del self.generation.router.channels[self.id]
        self._refuse(cause)
        if self.turn:
            self.turn.over.set()

    def _refuse(self, cause: Exception) -> None:
        self.lost = self.lost or cause
        if self.turn:
            self.turn.end(cause)
        self._update()

    async def _unload(self) -> None:
        while self.turn:
            await self._changed.wait()
        if self._unloaded.is_set():
            return
        with suppress(CodexError, TimeoutError):
            await self.generation.call("thread/unsubscribe", {"threadId": self.id}, object)
            # The reply only says that the events stop. The writer lock is free when `thread/closed` arrives.
            await asyncio.wait_for(self._unloaded.wait(), UNLOAD_SECONDS)
        self.unloaded()

    def _track(self, note: TurnNote) -> None:
        match note:
            case TurnStarted():
                self.running, self.rerouted_to = note.turn_id, None
                self.saved = not self.settings.ephemeral
                self._update()
            case TurnCompleted() if note.turn_id == self.running:
                self.running = None
                self._update()
            case UsageUpdated():
                total, before = note.token_usage.total, self.reported
                self.reported = total
                # Codex repeats an old turn's total on resume, and counts from zero again when the context overflows.
                if note.turn_id == self.running and total.input >= before.input:
                    self.spent += total - before
            case ModelRerouted():
                self.rerouted_to = note.to_model

    def _update(self) -> None:
        if not self._unloaded.is_set() and (self.turn or self.running or not self.saved):
            self.generation.hold(self)
        else:
            self.generation.drop(self)
        self._changed.set()
        self._changed.clear()
