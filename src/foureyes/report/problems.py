"""A result as a flat list of problems, which is what SARIF and annotations hold."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from foureyes.domain.findings import Finding
from foureyes.domain.result import Result, next_step
from foureyes.domain.text import digest, one_line, printable
from foureyes.report import wording

OUTPUT_TAIL = 2000  # characters


class Problem(NamedTuple):
    """Its title and text are printable."""

    rule: str
    level: Literal["error", "warning", "note"]
    title: str
    text: str
    fingerprint: str
    file: str | None = None
    line: int | None = None


def problems_of(result: Result) -> Iterator[Problem]:
    """The lack of a verdict is one, so that only a result with nothing wrong has none."""
    if wording.is_undecided(result):
        text = printable(f"{result.message} {next_step(result)}".strip())
        yield Problem("no-verdict", "error", one_line(wording.headline(result)), text, digest("no-verdict"))
    for check in result.checks:
        if not check.passed:
            title = one_line(f"{check.command} {wording.ending(check)}")
            text = printable(check.output[-OUTPUT_TAIL:]).strip()
            yield Problem("failed-check", "error", title, text, digest(one_line(check.command)))
    for each in result.plan.requirements if result.plan else ():
        if each.state == "unmet" or (each.blocks and result.status == "changes_requested" and not result.reason):
            title = one_line(f"{each.id} is {each.state}: {each.text}")
            yield Problem("unmet-requirement", "error", title, printable(each.evidence), digest(one_line(each.text)))
    yield from map(_finding, result.open_findings)


def _finding(finding: Finding) -> Problem:
    qualities = ", ".join((finding.severity, *wording.tags(finding)))
    place = "" if finding.located else f" ({finding.place})"
    return Problem(
        rule=f"{finding.severity}-finding",
        level="error" if finding.blocking else "note" if finding.severity == "low" else "warning",
        title=one_line(f"{finding.id} ({qualities}): {finding.title}{place}"),
        text=printable(finding.body).strip(),
        fingerprint=finding.fingerprint,
        file=finding.file if finding.located else None,
        line=finding.line if finding.located else None,
    )
