"""Laying out a change for the HTML page: highlighted rows, with each finding under its line."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup
from pygments.token import Comment, Keyword, Name, Number, Operator, String, _TokenType

from foureyes.domain.change import FileChange
from foureyes.domain.findings import Finding
from foureyes.domain.hunks import Line, lines_of
from foureyes.domain.text import printable
from foureyes.report.syntax import lexer_for

# Highlighting is most of the time that a page takes, so it stops after this many characters.
HIGHLIGHT_BUDGET = 200_000
LONGEST_HIGHLIGHTED_LINE = 500
UNFOLDED_LINES = 1500  # past these, a file with no finding starts folded

ROW_CLASSES = {"+": "add", "-": "del", " ": "same"}
TOKEN_CLASSES = {
    Comment: "c",
    String: "s",
    Number: "n",
    Keyword: "k",
    Operator.Word: "k",
    Name.Tag: "k",
    Name.Builtin: "n",
    Name.Function: "f",
    Name.Class: "f",
    Name.Decorator: "f",
}


class Stretch(NamedTuple):
    """Rows of a diff, and the findings at the last of them."""

    rows: Markup
    findings: Sequence[Finding]


class FileDiff(NamedTuple):
    change: FileChange
    added: int
    removed: int
    stretches: list[Stretch]
    findings: list[Finding]
    unfolded: bool


class Highlighter:
    """Turns lines into HTML: in colour while its budget lasts, and then plain."""

    def __init__(self) -> None:
        self._budget = HIGHLIGHT_BUDGET

    def __call__(self, path: str, lines: Sequence[str]) -> list[str]:
        # Pygments would drop a byte order mark, and with it perhaps a line.
        code = printable("".join(f"{line}\n" for line in lines)).replace("\ufeff", "")
        if len(code) > self._budget or max(map(len, lines)) > LONGEST_HIGHLIGHTED_LINE:
            return escape(code, quote=False).split("\n")[: len(lines)]
        self._budget -= len(code)
        tokens = groupby(lexer_for(path).get_tokens(code), key=lambda token: _class_of(token[0]))
        coloured = "".join(_coloured(name, "".join(text for _, text in run)) for name, run in tokens)
        return coloured.split("\n")[: len(lines)]


def lay_out(changes: Sequence[FileChange], findings: Sequence[Finding], highlight: Highlighter) -> list[FileDiff]:
    """Files with findings come first. A finding whose line is not in the diff is left out."""
    places: dict[str, dict[int, list[Finding]]] = {}
    for finding in findings:
        if finding.located and finding.line:
            places.setdefault(finding.file, defaultdict(list))[finding.line].append(finding)
    order = {path: number for number, path in enumerate(places)}
    diffs, shown = [], 0
    for change in sorted(changes, key=lambda change: order.get(change.path, len(order))):
        lines = list(lines_of(change.patch))
        stretches = list(_stretches(change.path, lines, places.get(change.path, {}), highlight))
        here = [finding for stretch in stretches for finding in stretch.findings]
        added, removed = (sum(line.mark == mark for line in lines) for mark in "+-")
        shown += len(lines)
        diffs.append(FileDiff(change, added, removed, stretches, here, bool(here) or shown <= UNFOLDED_LINES))
    return diffs


def excerpt_rows(finding: Finding, highlight: Highlighter) -> Markup:
    if not (finding.excerpt and finding.excerpt.lines):
        return Markup()
    numbered = enumerate(highlight(finding.file, finding.excerpt.lines), finding.excerpt.start)
    return Markup("".join(_row("same hit" if n == finding.line else "same", n, code) for n, code in numbered))


def _stretches(path: str, lines: list[Line], at: dict[int, list[Finding]], highlight: Highlighter) -> Iterator[Stretch]:
    rows = []
    for index, hunk in enumerate(_hunks(lines)):
        if index:
            rows.append('<div class="gap"></div>')
        for line, code in zip(hunk, highlight(path, [line.text for line in hunk]), strict=False):
            number = None if line.mark == "-" else line.number
            findings = at.get(number, ()) if number else ()
            rows.append(_row(ROW_CLASSES[line.mark] + " hit" * bool(findings), number, code))
            if findings:
                yield Stretch(Markup("".join(rows)), findings)
                rows = []
    if rows:
        yield Stretch(Markup("".join(rows)), ())


def _hunks(lines: list[Line]) -> Iterator[list[Line]]:
    start = 0
    for end, line in enumerate(lines, 1):
        if end == len(lines) or lines[end].number != line.number + (line.mark != "-"):
            yield lines[start:end]
            start = end


def _row(classes: str, number: int | None, code: str) -> str:
    return f'<div class="{classes}" data-line="{number or ""}"><code>{code}</code></div>'


@cache
def _class_of(token: _TokenType | None) -> str:
    while token and token not in TOKEN_CLASSES:
        token = token.parent
    return TOKEN_CLASSES[token] if token else ""


def _coloured(name: str, text: str) -> str:
    """No element spans two lines, as each line becomes a row."""
    text = escape(text, quote=False)
    return "\n".join(line and f'<span class="{name}">{line}</span>' for line in text.split("\n")) if name else text
