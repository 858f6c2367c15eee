"""A model's prose. Its code spans and code blocks are the only markup that is honoured."""

import re
from collections.abc import Iterator
from typing import Literal

CODE = re.compile(r"^```\w*\n(?P<block>(?:(?!```).*\n)+)```$|(?<!`)`(?P<code>[^`\n]+)`(?!`)", re.MULTILINE)
LINKED = re.compile(r"@|[#!](?=\d)|\bGH(?=-\d)|:(?=//)|www(?=\.)|\](?=\()", re.IGNORECASE)


def pieces(text: str) -> Iterator[tuple[Literal["words", "code", "block"], str]]:
    end = 0
    for found in CODE.finditer(text):
        yield "words", text[end : found.start()]
        yield ("code", found["code"]) if found["code"] else ("block", found["block"].removesuffix("\n"))
        end = found.end()
    yield "words", text[end:]


def unlinked(text: str) -> str:
    """With a zero-width space in all that a forge would turn into a mention, a reference or a link."""
    return LINKED.sub("\\g<0>\u200b", text)
