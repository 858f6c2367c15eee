"""Telling the code in a model's prose from the words. No other markup is honoured."""

import re
from collections.abc import Iterator
from typing import Literal

CODE = re.compile(r"^```\w*\n(?P<block>(?:(?!```).*\n)+)```$|(?<!`)`(?P<code>[^`\n]+)`(?!`)", re.MULTILINE)


def pieces(text: str) -> Iterator[tuple[Literal["words", "code", "block"], str]]:
    end = 0
    for found in CODE.finditer(text):
        yield "words", text[end : found.start()]
        yield ("code", found["code"]) if found["code"] else ("block", found["block"].removesuffix("\n"))
        end = found.end()
    yield "words", text[end:]
