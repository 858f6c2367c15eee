"""A conversation with Codex."""

import asyncio
import errno
import inspect
import os
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing, suppress
from typing import Any, Self, TypedDict, TypeVar, Unpack, overload

import msgspec

from foureyes.codex.channel import Channel
from foureyes.codex.errors import CodexError, InvalidAnswer, ThreadLost
from foureyes.codex.events import Completed, Event, Usage
from foureyes.codex.lifecycle import Lifecycle
from foureyes.codex.opening import open_channel
from foureyes.codex.schema import strict_schema
from foureyes.codex.settings import StrPath
from foureyes.codex.stored import about_thread, archive
from foureyes.codex.turn import Turn
from foureyes.rpc import UNREADABLE

T = TypeVar("T")

TURN_SECONDS = 3600.0
SILENCE_SECONDS = 600.0


class TurnOptions(TypedDict, total=False):
    """The keyword arguments that `run` and `stream` share.

    images: Image files, or `data:` URLs, to send with the text.
    effort: The reasoning effort, from this turn on.
    timeout: Seconds for the whole turn, with any wait for the turns ahead of it.
    silence: Seconds that Codex may go without a sign of life.
    """

    images: Sequence[StrPath]
    effort: str | None
    timeout: float | None
    silence: float | None


class Thread:
    """Made by `Codex.start_thread`, `Codex.resume_thread` and `fork`. Its turns run one after another.

    A persistent thread outlives its process, and is resumed with the same options when it is next used.
    An ephemeral one keeps its process from retiring until it is closed or garbage-collected, and dies with it.
    """

    def __init__(self, lifecycle: Lifecycle, channel: Channel) -> None:
        self.id = channel.id
        self._lifecycle = lifecycle
        self._resuming = asyncio.Lock()
        self._channel = channel
        self._loop = asyncio.get_running_loop()

    def __del__(self) -> None:
        if not self._channel.lost:
            with suppress(RuntimeError):  # The loop has closed.
                self._loop.call_soon_threadsafe(self._channel.close)

    @property
    def model(self) -> str:
        """The thread's model, or the one that the provider put in its place for the latest turn."""
        return self._channel.rerouted_to or self._channel.settings.model or ""

    @property
    def effort(self) -> str | None:
        """The reasoning effort in force, or None where the model's own default applies."""
        return self._channel.settings.effort

    @property
    def usage(self) -> Usage:
        """The tokens spent since this object was made, failed turns included."""
        return self._channel.spent

    @overload
    async def run(
        self,
        text: str,
        *,
        output: None = None,
        on_event: Callable[[Event], object] | None = None,
        **options: Unpack[TurnOptions],
    ) -> str: ...

    @overload
    async def run(
        self,
        text: str,
        *,
        output: type[T],
        on_event: Callable[[Event], object] | None = None,
        **options: Unpack[TurnOptions],
    ) -> T: ...

    async def run(
        self,
        text: str,
        *,
        output: type[T] | None = None,
        on_event: Callable[[Event], object] | None = None,
        **options: Unpack[TurnOptions],
    ) -> T | str:
        """Run a turn and return its final message, validated as `output` if given. Cancelling interrupts the turn."""
        async with aclosing(self.stream(text, output=output, **options)) as events:
            async for event in events:
                if on_event and inspect.isawaitable(handling := on_event(event)):
                    await handling
        return answer_in(event, output)

    async def stream(
        self, text: str, *, output: type | None = None, **options: Unpack[TurnOptions]
    ) -> AsyncGenerator[Event, None]:
        """Run a turn and yield its events, the last of which is `Completed`. Leaving early interrupts the turn."""
        turn = await self._begin(text, output, **options)
        try:
            while events := await turn.read():
                for event in events:
                    yield event
        finally:
            turn.end()

    async def steer(self, text: str, *, images: Sequence[StrPath] = ()) -> None:
        """Add to the prompt of the running turn."""
        channel = self._channel
        if (turn := channel.turn) is None or turn.ended:
            raise CodexError(f"No turn of ours is running on thread {self.id}. Start one with run() or stream().")
        await turn.begun.wait()
        params = {"threadId": self.id, "expectedTurnId": turn.id, "input": _input(text, images)}
        await channel.generation.call("turn/steer", params, object)

    async def interrupt(self) -> None:
        """Interrupt our running turn, if any, and wait until it is over. Its caller gets TurnInterrupted."""
        if turn := self._channel.turn:
            turn.end()
            await asyncio.wait([turn.driver])

    async def fork(self, *, ephemeral: bool = True) -> "Thread":
        """A new thread with this one's history and options. Only a persistent thread can be forked."""
        if not self._channel.saved:
            raise CodexError(f"Thread {self.id} can't be forked: start it with ephemeral=False, and run a turn first.")
        settings = msgspec.structs.replace(self._channel.settings, ephemeral=ephemeral)
        params = {"threadId": self.id, "ephemeral": ephemeral, "excludeTurns": True}
        with about_thread(self.id):
            channel = await open_channel(self._lifecycle, "thread/fork", settings, params)
        # A fork's totals go on from its parent's.
        channel.reported = self._channel.reported
        return Thread(self._lifecycle, channel)

    async def archive(self) -> None:
        """Close the thread and take it out of the user's list of sessions."""
        await archive(self._lifecycle, self.id)

    async def close(self) -> None:
        """Interrupt our running turn, unsubscribe, and wait until Codex has unloaded the thread."""
        await asyncio.shield(self._channel.close())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _begin(
        self,
        text: str,
        output: type | None,
        *,
        images: Sequence[StrPath] = (),
        effort: str | None = None,
        timeout: float | None = None,
        silence: float | None = None,
    ) -> Turn:
        schema = output and strict_schema(output)
        params = {"threadId": self.id, "input": _input(text, images), "outputSchema": schema, "effort": effort}
        async with self._resuming:
            if self._channel.lost:
                await self._resume()
        timeout = TURN_SECONDS if timeout is None else timeout
        return Turn(self._channel, params, timeout, SILENCE_SECONDS if silence is None else silence)

    async def _resume(self) -> None:
        earlier = self._channel
        if not earlier.saved:
            message = f"Thread {self.id} was never saved, and is gone. Start a new one. {earlier.lost}"
            raise ThreadLost(message) from earlier.lost
        with about_thread(self.id):
            channel = await open_channel(self._lifecycle, "thread/resume", earlier.settings, {"threadId": self.id})
        channel.spent += earlier.spent
        self._channel = channel


def answer_in(last: Event, output: type[T] | None) -> T | str:
    """The answer in a turn's last event. Codex passes a schema on to the model, but doesn't check the answer."""
    if not isinstance(last, Completed) or last.text is None:
        raise InvalidAnswer("", "the turn ended with no final message")
    try:
        return last.text if output is None else msgspec.json.decode(last.text, type=output)
    except UNREADABLE as error:
        raise InvalidAnswer(last.text, str(error)) from None


def _input(text: str, images: Sequence[StrPath]) -> list[dict[str, Any]]:
    if isinstance(images, str | os.PathLike):
        raise TypeError("`images` must be a list of paths, not one path.")
    return [{"type": "text", "text": text}, *map(_image, images)]


def _image(source: StrPath) -> dict[str, Any]:
    if isinstance(source, str) and source.startswith("data:"):
        return {"type": "image", "url": source}
    # Codex would only tell the model that the file is missing.
    if not os.path.isfile(source):
        raise FileNotFoundError(errno.ENOENT, "No such image", os.fspath(source))
    return {"type": "localImage", "path": os.path.abspath(source)}
