"""Reading a unified diff: which lines of the new file it touches."""

import re
from collections.abc import Iterator
from typing import NamedTuple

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


def touches(patch: str, line: int, margin: int) -> bool:
    """Whether the patch adds or removes anything within `margin` lines of this line of the new file."""
    return any(each.mark != " " and abs(each.number - line) <= margin for each in lines_of(patch))
