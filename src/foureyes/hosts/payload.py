"""What a host tells a hook: one JSON object on stdin."""

import json
import os
import threading
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from foureyes.domain.errors import UsageError

WAIT_SECONDS = 10
MAX_BYTES = 20_000_000
TOO_LARGE = object()


class Payload(Struct, frozen=True):
    session_id: Annotated[str, Meta(min_length=1, max_length=200)]
    cwd: str = "."
    source: str = "startup"  # why a session starts
    stop_hook_active: bool | None = None
    prompt_id: str | None = None  # Claude Code's name for the turn
    turn_id: str | int | None = None  # the others'

    @property
    def turn(self) -> str:
        return str(self.prompt_id or self.turn_id)


def read_payload() -> Payload:
    """Returns as soon as the object is whole, since a host may leave stdin open."""
    found: list[object] = []
    reader = threading.Thread(target=lambda: found.append(_read_object()), daemon=True)
    reader.start()
    reader.join(WAIT_SECONDS)
    if found == [TOO_LARGE]:
        raise UsageError(f"The host sent the hook more than {MAX_BYTES:,} bytes.")
    try:
        return msgspec.convert(found[0] if found else None, Payload)
    except msgspec.ValidationError as error:
        raise UsageError(f"A hook needs the host's JSON object on stdin, with a session_id. {error}.") from error


def _read_object() -> object:
    received = bytearray()
    with suppress(OSError):
        while chunk := os.read(0, 1 << 20):
            received += chunk
            if len(received) > MAX_BYTES:
                return TOO_LARGE
            if chunk.rstrip().endswith(b"}"):
                with suppress(ValueError, RecursionError):
                    # Not msgspec, which refuses the half of an emoji that a host leaves where it cuts a message.
                    return json.loads(received.decode("utf-8-sig", errors="replace"))
    return None
