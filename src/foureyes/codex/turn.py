"""One turn of ours, from its place in the thread's queue until Codex confirms that it is over."""

import asyncio
import os
from contextlib import suppress
from time import monotonic
from typing import Any

from foureyes.codex import wire
from foureyes.codex.asking import DECLINED, Ask, consult
from foureyes.codex.channel import Channel
from foureyes.codex.errors import CodexError, ConnectionLost, RequestTimeout, RpcError, TurnInterrupted, TurnTimeout
from foureyes.codex.events import Completed, Event, MessageDelta, Usage
from foureyes.codex.progress import Progress
from foureyes.codex.stored import about_thread

# How many bytes of events may wait for a slow reader. Later ones are skipped, except the last.
BACKLOG_LIMIT = 16 * 2**20
# Codex replies to `turn/start` a moment before the turn can be interrupted.
BEGIN_SECONDS = 1.0


class Turn:
    """The first of completion, failure, a time limit and `end` decides the outcome, whether or not anyone reads.

    A task of its own then interrupts what still runs. If Codex leaves it unknown whether the turn runs, its process
    is retired, which settles that.
    """

    def __init__(self, channel: Channel, params: dict[str, Any], timeout: float, silence: float) -> None:
        self.id: str | None = None
        self.begun = asyncio.Event()
        self.over = asyncio.Event()
        self._channel = channel
        self._generation = channel.generation
        self._loop = asyncio.get_running_loop()
        self._outcome: asyncio.Future[Completed | Exception] = self._loop.create_future()
        self._early: list[tuple[wire.TurnNote, int]] = []
        self._events: list[Event] = []
        self._readable = asyncio.Event()
        self._backlog = self._skipped = 0
        self._spent_before = self._spent_told = channel.spent
        self._requests: set[asyncio.Task[object]] = set()
        self._silence = silence
        self._heard = monotonic()
        self._watchdog = self._loop.call_later(silence, self._check_silence)
        late = TurnTimeout(f"The turn did not finish within {timeout:g} seconds. Allow it more time, or ask for less.")
        self._deadline = self._loop.call_later(timeout, self.end, late)
        client_id = os.urandom(16).hex()
        self._progress = Progress(client_id)
        self._generation.hold(self)
        self.driver = self._generation.run(self._drive({**params, "clientUserMessageId": client_id}))
        self.driver.add_done_callback(lambda _: self._generation.drop(self))

    @property
    def ended(self) -> bool:
        return self._outcome.done()

    async def read(self) -> list[Event]:
        """The events since the last read. After the last of them: nothing, or the turn's error."""
        while not self._events and not self._outcome.done():
            self._readable.clear()
            await self._readable.wait()
        events, self._events, self._backlog = self._events, [], 0
        if not events and isinstance(error := self._outcome.result(), Exception):
            raise error
        return events

    def end(self, outcome: Completed | Exception | None = None) -> None:
        """Decide the outcome, unless it is decided. By default, the turn is interrupted."""
        if self._outcome.done():
            return
        self._outcome.set_result(outcome or TurnInterrupted())
        if isinstance(outcome, Completed):
            self._events.append(outcome)
        self._readable.set()
        self._deadline.cancel()
        self._watchdog.cancel()
        for request in self._requests:
            request.cancel()
        if self._channel.turn is not self:
            self.driver.cancel()

    def emit(self, event: Event | None, size: int = 100) -> None:
        if event is None or self._outcome.done():
            return
        if self._backlog > BACKLOG_LIMIT:
            self._skipped += 1
            return
        if not self._events:
            self._readable.set()
        self._events.append(event)
        self._backlog += size

    def receive(self, note: wire.TurnNote, size: int) -> None:
        self._heard = monotonic()
        if note.turn_id != self.id:
            if self.id is None:
                self._early.append((note, size))
        elif type(note) is MessageDelta:
            self.emit(note, size)
        else:
            self._interpret(note, size)

    def take_request(self, id: int | str, method: str, ask: Ask) -> bool:
        """Put a request from Codex to the thread's handlers, if it may be about this turn."""
        if self._outcome.done() or self.id not in (None, ask.turn_id):
            return False

        def answer(task: asyncio.Task[object]) -> None:
            self._requests.discard(task)
            self._heard = monotonic()
            error = None if task.cancelled() else task.exception()
            self._generation.connection.reply(id, DECLINED[method] if task.cancelled() or error else task.result())
            if isinstance(error, Exception):
                self.end(error)

        settings, patches = self._channel.settings, self._progress.patches
        task = self._generation.run(consult(method, ask, patches, settings.on_question, settings.on_approval))
        self._requests.add(task)
        task.add_done_callback(answer)
        return True

    def _interpret(self, note: wire.TurnNote, size: int) -> None:
        self.begun.set()
        match note:
            case wire.ItemStarted():
                self.emit(self._progress.started(note.item), size)
            case wire.ItemCompleted():
                self.emit(self._progress.completed(note.item), size)
            case wire.UsageUpdated() if self._channel.spent != self._spent_told:
                self._spent_told = self._channel.spent
                self.emit(self._cost())
            case wire.ErrorRaised():
                result = self._progress.errored(note, self._generation.router.limits)
                if isinstance(result, Exception):
                    self.end(result)
                else:
                    self.emit(result, size)
            case wire.TurnCompleted():
                self.over.set()
                error = self._progress.finished(note.turn, self._generation.router.limits)
                self.end(error or Completed(self._progress.answer, self._cost(), self._skipped))

    def _cost(self) -> Usage:
        return self._channel.spent - self._spent_before

    def _check_silence(self) -> None:
        # Codex is silent for good reason while it waits for our answer, or runs the turns ahead of this one.
        waiting = self._requests or self._channel.turn is not self
        left = self._silence if waiting else self._heard + self._silence - monotonic()
        if left > 0:
            self._watchdog = self._loop.call_later(left, self._check_silence)
        else:
            message = f"Codex was silent for {self._silence:g} seconds. Try again, or allow a longer silence."
            self.end(TurnTimeout(message, "silence"))

    async def _drive(self, params: dict[str, Any]) -> None:
        try:
            await self._channel.claim(self)
            await self._start(params)
            await asyncio.wait([self._outcome])
            if not self.over.is_set():
                await self._interrupt()
        except RequestTimeout as error:
            self.end(error)
            self._generation.end(ConnectionLost(f"Codex's process was retired, as it had stopped responding. {error}"))
        except Exception as error:
            self.end(error)
        finally:
            self.begun.set()
            if self._channel.turn is self:
                self._channel.vacate()

    async def _start(self, params: dict[str, Any]) -> None:
        self._heard = monotonic()
        self._spent_before = self._spent_told = self._channel.spent
        with about_thread(self._channel.id):
            self.id = (await self._generation.call("turn/start", params, wire.TurnReply)).turn.id
        self._channel.settings.effort = params.get("effort") or self._channel.settings.effort
        for note, size in self._early:
            self.receive(note, size)
        self._early.clear()

    async def _interrupt(self) -> None:
        generation, thread = self._generation, {"threadId": self._channel.id}
        # Only `turn/completed` confirms it: Codex refuses or ignores the request if the turn has just ended.
        request = generation.run(self._ask_to_interrupt())
        try:
            await asyncio.wait_for(self.over.wait(), generation.timeout)
        except TimeoutError:
            raise RequestTimeout(f"It did not confirm an interruption within {generation.timeout:g} seconds.") from None
        finally:
            request.cancel()
        # An interruption leaves the commands running that the model had put in the background.
        with suppress(CodexError):
            await generation.call("thread/backgroundTerminals/clean", thread, object)

    async def _ask_to_interrupt(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.begun.wait(), BEGIN_SECONDS)
        with suppress(RpcError):
            await self._generation.call("turn/interrupt", {"threadId": self._channel.id, "turnId": self.id}, object)
