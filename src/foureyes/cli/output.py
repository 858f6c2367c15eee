"""Results go to stdout, and everything else to stderr."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from foureyes.domain.errors import FoureyesError, UsageError
from foureyes.domain.result import Result
from foureyes.domain.text import one_line, printable

if TYPE_CHECKING:
    from foureyes.workflow.project import Project


def say(text: str) -> None:
    from foureyes.report.logs import defuse

    print(defuse(printable(text)), file=sys.stderr, flush=True)


def write(text: str, file: Path | None = None) -> None:
    try:
        if file:
            file.write_text(text, encoding="utf-8", errors="replace")
        else:
            print(text, end="", flush=True)
    except BrokenPipeError as error:
        sys.stdout = sys.stderr  # or Python fails again when it flushes at exit
        raise FoureyesError("Nothing is reading the output any more.") from error
    except OSError as error:
        raise UsageError(f"Can't write to {file or 'stdout'}: {error.strerror}. Choose another place.") from error


def write_json(value: object, file: Path | None = None) -> None:
    write(msgspec.json.format(msgspec.json.encode(value)).decode() + "\n", file)


def write_table(rows: Sequence[Sequence[object]]) -> None:
    """Numbers are aligned to the right."""
    cells = [[f"{cell:,}" if isinstance(cell, int) else one_line(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    marks = [">" if isinstance(cell, int) else "<" for cell in rows[-1]]
    for row in cells:
        write("  ".join(f"{c:{m}{w}}" for c, m, w in zip(row, marks, widths, strict=True)).rstrip() + "\n")


def write_report(project: "Project", results: Sequence[Result], format: str, file: Path | None) -> None:
    from foureyes.report.formats import render
    from foureyes.workflow.dossiers import dossier_of

    write(render(format, [dossier_of(project, result, with_diff=format == "html") for result in results]), file)


def show(result: Result, as_json: bool = False) -> int:
    """Print a result, and return its exit code."""
    if as_json:
        write_json(result)
    elif sys.stdout.isatty():
        from foureyes.report import terminal

        terminal.show(result)
    else:
        from foureyes.report.text import as_text

        write(as_text(result) + "\n")
    return result.exit_code
