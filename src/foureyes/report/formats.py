"""The formats that a report can be written in."""

from collections.abc import Sequence
from importlib import import_module

from foureyes.domain.dossier import Dossier
from foureyes.domain.errors import UsageError

FORMATS = ("text", "markdown", "html", "sarif", "github")


def render(format: str, dossiers: Sequence[Dossier]) -> str:
    """One document for all the dossiers, ending in a line feed. Only `html` reads their rounds and changes."""
    if format not in FORMATS:
        raise UsageError(f"There is no report format {format!r}. Choose from {', '.join(FORMATS)}.")
    document: str = import_module(f"foureyes.report.{format}").render(dossiers)
    return document
