"""Reading a unified diff: which lines it touches, and where the others went."""

import re
from collections.abc import Iterator
from typing import NamedTuple

HEADER = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@.*$", re.MULTILINE)


class Line(NamedTuple):
    """A line of a hunk. A removed line has the new number of the line after it, and an added one the old."""

    mark: str
    old: int
    new: int
    text: str


def lines_of(patch: str) -> Iterator[Line]:
    old = new = 0
    for text in patch.split("\n"):
        if header := HEADER.match(text):
            # An empty range is written as the line before it.
            old, new = int(header[1]) + (header[2] == "0"), int(header[3]) + (header[4] == "0")
        elif old and (mark := text[:1]) in (" ", "+", "-"):
            yield Line(mark, old, new, text[1:])
            old += mark != "+"
            new += mark != "-"


def touches(patch: str, line: int, margin: int) -> bool:
    """Whether the patch adds or removes anything within `margin` lines of this line of the new file."""
    return any(each.mark != " " and abs(each.new - line) <= margin for each in lines_of(patch))


def follow(patch: str, line: int) -> int:
    """The number that a line of the old file has in the new one. A removed line gives way to its replacement."""
    shift = 0
    for each in lines_of(patch):
        if each.old > line:
            break
        if each.old == line and each.mark != "+":
            return each.new
        shift += (each.mark == "+") - (each.mark == "-")
    return line + shift
