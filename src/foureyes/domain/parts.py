"""Splitting a change that is too large for one prompt: by file, then by hunk, then by line. Nothing is left out."""

import re
from collections.abc import Iterable, Iterator

from foureyes.domain.change import FileChange
from foureyes.domain.hunks import HEADER

MAX_BYTES_PER_CHARACTER = 4


def split(changes: Iterable[FileChange], size: int) -> list[str]:
    """The patches, in order, as texts of about `size` bytes at most."""
    return list(_pack((piece for change in changes if change.patch for piece in _pieces(change, size)), size))


def _pieces(change: FileChange, size: int) -> Iterator[str]:
    patch = change.patch.removesuffix("\n") + "\n"
    if len(patch.encode()) <= size:
        yield patch
        return
    hunks = re.split(r"(?m)^(?=@@ -)", patch)
    heading, line = "", 1
    for piece in _pack((run for hunk in hunks for run in _runs(hunk, size)), size):
        yield heading + piece.removesuffix("\n") + "\n"
        line = _line_after(piece, line)
        heading = f"--- {change.path} (continued after line {line - 1})\n"


def _line_after(piece: str, line: int) -> int:
    for text in piece.split("\n"):
        if header := HEADER.match(text):
            line = int(header[1])
        elif text.startswith((" ", "+")):
            line += 1
    return line


def _runs(hunk: str, size: int) -> Iterator[str]:
    if len(hunk.encode()) <= size:
        yield hunk
        return
    step = size // MAX_BYTES_PER_CHARACTER
    for line in re.findall(r"[^\n]*\n", hunk):
        if len(line.encode()) <= size:
            yield line
        else:
            yield from (line[start : start + step] for start in range(0, len(line), step))


def _pack(texts: Iterable[str], size: int) -> Iterator[str]:
    packed: list[str] = []
    used = 0
    for text in texts:
        length = len(text.encode())
        if packed and used + length > size:
            yield "".join(packed)
            packed, used = [], 0
        packed.append(text)
        used += length
    if packed:
        yield "".join(packed)
