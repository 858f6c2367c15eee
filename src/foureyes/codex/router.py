"""Hands what one Codex process sends unasked to the thread that it concerns."""

from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from foureyes.codex.asking import DECLINED, Ask
from foureyes.codex.events import MessageDelta, RateLimits
from foureyes.codex.wire import NOTIFICATIONS, LimitsReport, ThreadUnloaded
from foureyes.rpc import UNREADABLE

if TYPE_CHECKING:
    from foureyes.codex.channel import Channel
    from foureyes.codex.generation import Generation

_DECODERS = {method: msgspec.json.Decoder(note).decode for method, note in NOTIFICATIONS.items()}


class Router:
    """Skips what nobody reads or can read, and answers every request that no turn takes."""

    def __init__(self, generation: "Generation") -> None:
        self.channels: dict[str, Channel] = {}
        self.limits: RateLimits | None = None
        self._generation = generation

    def notified(self, method: str, params: msgspec.Raw) -> None:
        try:
            note = _DECODERS[method](params)
        except (KeyError, *UNREADABLE):
            return
        if type(note) is MessageDelta:
            # Nearly all the traffic, and nothing that the channel tracks.
            if (channel := self.channels.get(note.thread_id)) and channel.turn:
                channel.turn.receive(note, len(params))
        elif isinstance(note, LimitsReport):
            self._report(note.rate_limits)
        elif channel := self.channels.get(note.thread_id):
            if isinstance(note, ThreadUnloaded):
                channel.unloaded()
            else:
                channel.receive(note, len(params))

    def requested(self, id: int | str, method: str, params: msgspec.Raw) -> None:
        connection = self._generation.connection
        if method not in DECLINED:
            connection.refuse(id, f"This client does not handle {method}.")
            return
        with suppress(*UNREADABLE):
            ask = msgspec.json.decode(params, type=Ask)
            channel = self.channels.get(ask.thread_id)
            if channel and channel.turn and channel.turn.take_request(id, method, ask):
                return
        connection.reply(id, DECLINED[method])

    def close(self, cause: Exception) -> None:
        for channel in list(self.channels.values()):
            channel.lose(cause)

    def _report(self, limits: RateLimits) -> None:
        # Codex sends an empty report after each request to a provider that has no limits to tell.
        if limits.primary or limits.secondary:
            self.limits = limits
            for channel in self.channels.values():
                if channel.turn:
                    channel.turn.emit(limits)
