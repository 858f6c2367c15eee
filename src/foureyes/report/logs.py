"""Keeping a CI runner from obeying what we print."""

import re
from collections.abc import Callable

# GitHub obeys `::name::` at the start of a line and `##[name]` anywhere; Azure Pipelines obeys `##vso[name]`.
COMMAND = re.compile(r"(\n[^\S\n]*:(?=:)|#(?=#(?i:vso)?\[))(.)")


def defuse(text: str, escape: Callable[[str], str] = "\\{}".format) -> str:
    """With the second character of every log command escaped, by default with a backslash."""
    return COMMAND.sub(lambda found: found[1] + escape(found[2]), f"\n{text}")[1:]
