"""JSON objects to and from an agent, one a line."""

import asyncio
import json
from contextlib import suppress
from typing import Any

from foureyes.process import Child
from foureyes.rpc import FRAME_LIMIT

EXIT_SECONDS = 1
MAX_STDERR = 1000


class JsonPipe:
    """Skips lines that aren't objects. It is also a transport for the ACP SDK, whose own has no limit on a line."""

    def __init__(self, child: Child) -> None:
        self._child = child
        self._overflowed = False

    async def send(self, message: dict[str, Any]) -> None:
        # Never waits for the agent to read, as the agent may be waiting for us to.
        self._child.stdin.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> dict[str, Any] | None:
        """The next message, or None when there will be no more."""
        while line := await self._read_line():
            with suppress(ValueError, RecursionError):
                if isinstance(message := json.loads(line), dict):
                    return message
        return None

    async def close(self) -> None:
        self._child.stdin.close()

    async def why_ended(self) -> str:
        if self._overflowed:
            return f"sent a message of more than {FRAME_LIMIT:,} bytes"
        try:
            return describe_exit(await asyncio.wait_for(self._child.wait(), EXIT_SECONDS), self._child.stderr.text)
        except TimeoutError:
            return "closed its output before it had finished"

    async def _read_line(self) -> bytearray:
        line, stdout = bytearray(), self._child.stdout
        while len(line) <= FRAME_LIMIT:
            try:
                return line + await stdout.readuntil(b"\n")
            except asyncio.IncompleteReadError as end:
                return line + end.partial
            except asyncio.LimitOverrunError as overrun:
                line += await stdout.readexactly(overrun.consumed)
        self._overflowed = True
        return bytearray()


def describe_exit(code: int, last_words: str) -> str:
    ending = f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"
    return f"{ending}: {last_words.strip()[-MAX_STDERR:]}" if last_words.strip() else ending
