"""Reading a unified diff: which lines of the new file it touches."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from foureyes.domain.change import FileChange

HEADER = re.compile(r"@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@")


class Line(NamedTuple):
    """A line of a hunk, numbered as in the new file. A removed line has the number of the line after it."""

    mark: str
    number: int
    text: str


def lines_of(patch: str) -> Iterator[Line]:
    number = 0
    for text in patch.split("\n"):
        if header := HEADER.match(text):
            number = int(header[1]) + (header[2] == "0")  # an empty range is written as the line before it
        elif number and (mark := text[:1]) in (" ", "+", "-"):
            yield Line(mark, number, text[1:])
            number += mark != "-"


class Hunks:
    """A file's change, read on first use and only once, however many findings ask about it."""

    def __init__(self, change: FileChange) -> None:
        self.change = change

    @cached_property
    def kept(self) -> dict[int, Line]:
        """The lines of the new file that the patch shows, by number."""
        return {each.number: each for each in self._lines if each.mark != "-"}

    def nearest_edit(self, line: int) -> int | None:
        """The closest line of the new file at which something was added or removed."""
        after = bisect_left(self._edited, line)
        return min(self._edited[max(after - 1, 0) : after + 1], key=lambda number: abs(number - line), default=None)

    def touches(self, line: int, margin: int) -> bool:
        return (edit := self.nearest_edit(line)) is not None and abs(edit - line) <= margin

    @cached_property
    def _edited(self) -> list[int]:
        return [each.number for each in self._lines if each.mark != " "]

    @cached_property
    def _lines(self) -> list[Line]:
        return list(lines_of(self.change.patch))
