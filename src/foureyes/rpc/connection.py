"""Calls and their replies, on one pair of pipes."""

import asyncio
import itertools
import math
from collections import OrderedDict
from typing import Protocol

from msgspec import Raw

from foureyes.rpc.frames import Fault, Frame, FrameReader, FrameTooLarge, encode

METHOD_NOT_FOUND = -32601


class ErrorReply(Exception):
    """The peer answered a call with an error."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.message)
        self.fault = fault


class Listener(Protocol):
    """Receives what the peer sends unasked, in order. Its methods must neither block nor raise."""

    def notified(self, method: str, params: Raw) -> None: ...

    def requested(self, id: int | str, method: str, params: Raw) -> None:
        """The peer now waits for `Connection.reply` or `Connection.refuse`."""


class Connection(asyncio.Protocol):
    """The protocol for the peer's output. It never pauses reading and never waits for the peer to read.

    At most `window` calls are with the peer at a time. The others queue here, and one that is cancelled or
    expires in the queue is never sent.

    When the output ends, `broken` says why. The owner, who may know a better cause, then calls `close`.
    """

    def __init__(self, listener: Listener, window: int) -> None:
        self._loop = asyncio.get_running_loop()
        self.broken: asyncio.Future[Exception] = self._loop.create_future()
        self._listener = listener
        self._window = window
        self._reader = FrameReader()
        self._ids = itertools.count(1)
        self._calls: dict[int | str | None, tuple[asyncio.Future[Raw], float]] = {}
        self._queued: OrderedDict[int, bytes] = OrderedDict()
        self._alarm: asyncio.TimerHandle | None = None
        self._alarm_time = math.inf
        self._outgoing: list[bytes] = []
        self._output: asyncio.WriteTransport | None = None
        self._cause: BaseException | None = None

    def open(self, peer_input: asyncio.WriteTransport, already_sent: int = 0) -> None:
        """Begin to send, but not the first `already_sent` calls, which the peer was given when it started."""
        del self._outgoing[:already_sent]
        self._output = peer_input
        self._flush()

    async def call(self, method: str, params: object, deadline: float = math.inf) -> Raw:
        """The undecoded result. Raises ErrorReply, the cause given to `close`, or TimeoutError at `deadline`."""
        if self._cause:
            raise self._cause
        id = next(self._ids)
        line = encode({"id": id, "method": method, "params": params})
        if self._queued or len(self._calls) >= self._window:
            self._queued[id] = line
        else:
            self._send(line)
        reply: asyncio.Future[Raw] = self._loop.create_future()
        self._calls[id] = reply, deadline
        if deadline < self._alarm_time:
            self._set_alarm(deadline)
        try:
            return await reply
        finally:
            del self._calls[id]
            if self._queued:
                self._queued.pop(id, None)
                self._fill_window()

    def notify(self, method: str) -> None:
        self._send(encode({"method": method}))

    def reply(self, id: int | str, result: object) -> None:
        self._send(encode({"id": id, "result": result}))

    def refuse(self, id: int | str, message: str) -> None:
        self._send(encode({"id": id, "error": {"code": METHOD_NOT_FOUND, "message": message}}))

    def close(self, cause: BaseException) -> None:
        """Fail every pending and later call with the first cause, and ignore whatever the peer still sends."""
        self._cause = self._cause or cause
        self._queued.clear()
        self._set_alarm(math.inf)
        for reply, _ in self._calls.values():
            if not reply.done():
                reply.set_exception(self._cause)

    def data_received(self, data: bytes) -> None:
        if self._cause or self.broken.done():
            return
        notified = self._listener.notified
        try:
            for frame in self._reader.feed(data):
                if frame.method is None:
                    self._settle(frame)
                elif frame.id is None:
                    notified(frame.method, frame.params)
                else:
                    self._listener.requested(frame.id, frame.method, frame.params)
        except FrameTooLarge as error:
            self.broken.set_result(error)

    def connection_lost(self, error: Exception | None) -> None:
        if not self.broken.done():
            self.broken.set_result(error or EOFError("it closed its output"))

    def _settle(self, frame: Frame) -> None:
        reply, _ = self._calls.get(frame.id, (None, None))
        if reply is None or reply.done():
            return
        if frame.error:
            reply.set_exception(ErrorReply(frame.error))
        elif frame.result:
            reply.set_result(frame.result)

    def _fill_window(self) -> None:
        while self._queued and len(self._calls) - len(self._queued) < self._window:
            id, line = self._queued.popitem(last=False)
            reply, _ = self._calls[id]
            if not reply.done():
                self._send(line)

    def _set_alarm(self, time: float) -> None:
        """One timer serves all calls: one for each would cost more than the call itself."""
        if self._alarm:
            self._alarm.cancel()
        self._alarm_time = time
        self._alarm = None if time == math.inf else self._loop.call_at(time, self._expire)

    def _expire(self) -> None:
        now = max(self._loop.time(), self._alarm_time)
        for reply, deadline in self._calls.values():
            if deadline <= now and not reply.done():
                reply.set_exception(TimeoutError())
        self._set_alarm(min((deadline for _, deadline in self._calls.values() if deadline > now), default=math.inf))

    def _send(self, line: bytes) -> None:
        # All that is sent in one pass of the loop goes out in one system call.
        if not self._outgoing:
            self._loop.call_soon(self._flush)
        self._outgoing.append(line)

    def _flush(self) -> None:
        if self._output is None:
            return
        if not self._cause and not self._output.is_closing():
            self._output.write(b"".join(self._outgoing))
        self._outgoing.clear()
