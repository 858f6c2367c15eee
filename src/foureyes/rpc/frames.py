"""Bytes to messages and back. No I/O."""

import io
import os
import re
from typing import Any

import msgspec

FRAME_LIMIT = 64 * 2**20

# What msgspec raises for bytes that aren't the JSON it was told to expect.
UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

_NULL = msgspec.Raw(b"null")
# A shell profile or a launcher may print these with no newline, so that they end up in front of a frame.
_TERMINAL_ESCAPES = rb"\A(?>(?:\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\a\x1b]*(?:\a|\x1b\\)|\x1b[ -/]*[0-~]|\xef\xbb\xbf|\r)+)"


class FrameTooLarge(Exception):
    """The peer sent a line longer than the limit."""


class Fault(msgspec.Struct):
    """The `error` of a reply."""

    code: int = 0
    message: str = ""
    data: Any = None


class Frame(msgspec.Struct, gc=False):
    """A request, a notification or a reply. Its payload stays undecoded until someone knows the type."""

    id: int | str | None = None
    method: str | None = None
    params: msgspec.Raw = _NULL
    result: msgspec.Raw = msgspec.Raw()
    error: Fault | None = None


_decode = msgspec.json.Decoder(Frame).decode
_encode = msgspec.json.Encoder(enc_hook=os.fspath).encode


class FrameReader:
    """Splits a stream on the byte LF alone, and skips every line that isn't a frame."""

    def __init__(self, limit: int = FRAME_LIMIT) -> None:
        self._limit = limit
        self._unfinished = bytearray()

    def feed(self, data: bytes) -> list[Frame]:
        """The frames that `data` completes. Raises FrameTooLarge rather than keep more than the limit."""
        lines = io.BytesIO(data).readlines()
        rest = b"" if data.endswith(b"\n") or not lines else lines.pop()
        if len(self._unfinished) + len(lines[0] if lines else rest) > self._limit:
            self._unfinished.clear()
            raise FrameTooLarge(f"a message was longer than the limit of {self._limit:,} bytes")
        if self._unfinished and lines:
            lines[0] = b"".join((self._unfinished, lines[0]))
            self._unfinished.clear()
        self._unfinished += rest
        try:
            return list(map(_decode, lines))
        except UNREADABLE:
            return [frame for line in lines if (frame := _salvage(line))]


def _salvage(line: bytes) -> Frame | None:
    try:
        return _decode(re.sub(_TERMINAL_ESCAPES, b"", line))
    except UNREADABLE:
        return None


def encode(message: object) -> bytes:
    """One line. A lone surrogate, which UTF-8 can't carry, becomes U+FFFD."""
    try:
        return _encode(message) + b"\n"
    except UnicodeEncodeError:
        import json

        text = json.dumps(msgspec.to_builtins(message, enc_hook=os.fspath), ensure_ascii=False)
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode() + b"\n"
