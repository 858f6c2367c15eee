"""Keeping a CI runner from obeying what we print."""

import re

# GitHub obeys `::name::` at the start of a line and `##[name]` anywhere; Azure Pipelines obeys `##vso[name]`.
COMMAND = re.compile(r"^[^\S\n]*:(?=:)|##(?=(?:vso)?\[)", re.MULTILINE | re.IGNORECASE)


def defuse(text: str, wedge: str = "\\") -> str:
    """With a wedge in the prefix of every log command."""
    return COMMAND.sub(lambda found: found[0] + wedge, text)
