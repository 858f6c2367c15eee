"""Reads a file's content, and tells text from binary data, in a way that source can't fake."""

import codecs
import os
import re
from pathlib import Path
from typing import Literal

from foureyes.workspace import limits, names

_CONTROL = bytes(byte for byte in range(1, 32) if byte not in b"\t\n\v\f\r\x1b")


def read_start(file: bytes | Path, limit: int) -> bytes:
    """Up to `limit` bytes of a file. Never waits on a FIFO, whose size is nothing."""
    with open(file, "rb", opener=lambda name, flags: os.open(name, flags | getattr(os, "O_NONBLOCK", 0))) as opened:
        return opened.read(min(os.fstat(opened.fileno()).st_size, limit))


def is_binary(path: bytes, content: bytes) -> bool:
    if names.is_text(path) or content.startswith(b"#!") or b"\0" not in content:
        return False
    # NULs aren't counted, so padding a text with them changes nothing.
    sample = content.replace(b"\0", b"")[: limits.BINARY_SAMPLE_BYTES]
    controls = len(sample) - len(sample.translate(None, _CONTROL))
    return not sample or controls > max(len(sample) * limits.MAX_CONTROL_SHARE, 1)


def why_unread(start: bytes) -> Literal["binary", "too large"]:
    """The reason to give for a file past the size limit, from its first bytes."""
    return "binary" if b"\0" in start and not start.startswith(b"#!") else "too large"


def from_utf16(content: bytes) -> bytes:
    """UTF-16, as Windows tools save it, turned into UTF-8. Anything else is returned as it is."""
    # A script that merely starts with the mark would come out as ideographs. In kana, every other byte is a "0".
    is_marked = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not is_marked or b"\0" not in content or re.search(rb"[ -/1-~]{12}", content):
        return content
    return content.decode("utf-16", errors="backslashreplace").encode()
