"""What a report says, and in what order. Plain text, the terminal and Markdown only differ in how they draw it."""

from collections.abc import Iterable
from typing import NamedTuple

from foureyes.domain.findings import Finding, Severity
from foureyes.domain.plan import Plan, Requirement
from foureyes.domain.result import Result, next_step
from foureyes.domain.text import one_line, printable
from foureyes.domain.workflow import Check
from foureyes.report import wording
from foureyes.report.wording import Tone

SEVERITY_TONES: dict[Severity, Tone] = {"critical": "bad", "high": "bad", "medium": "warn", "low": "info"}
REQUIREMENT_TONES: dict[str, Tone] = {"met": "good", "unmet": "bad", "waived": "quiet", "unchecked": "quiet"}


class Listing(NamedTuple):
    """Lines of a file from `start` on, or with no `start` the output of a command."""

    lines: tuple[str, ...]
    start: int | None = None
    focus: int | None = None
    path: str = ""

    def gutters(self) -> list[str]:
        if self.start is None:
            return ["| "] * len(self.lines)
        numbers = range(self.start, self.start + len(self.lines))
        return [f"{'>' if n == self.focus else ' '} {n:>{len(str(numbers.stop - 1))}} | " for n in numbers]

    def drawn(self) -> list[str]:
        return [gutter + line for gutter, line in zip(self.gutters(), self.lines, strict=True)]


class Item(NamedTuple):
    """One entry of a section. Only `body` can have several lines."""

    text: str
    mark: str = "-"
    badge: str = ""
    tone: Tone = "quiet"
    aside: str = ""
    body: str = ""
    listing: Listing | None = None


class Section(NamedTuple):
    title: str
    items: list[Item]
    roomy: bool = False  # each item is a block of its own


class Outline(NamedTuple):
    """All of its text is printable."""

    name: str
    headline: str
    tone: Tone
    explanation: str
    facts: dict[str, str]
    summary: str
    sections: list[Section]
    provenance: str
    next_step: str


def outline_of(result: Result) -> Outline:
    sections = [
        Section("Findings", [_open(finding) for finding in result.open_findings], roomy=True),
        Section("Failed checks", [_failed(check) for check in result.checks if not check.passed], roomy=True),
        *(_plan(result.plan, result.status in ("planned", "needs_input")) if result.plan else ()),
        Section("Closed findings", [_closed(finding) for finding in result.findings if finding.state != "open"]),
        Section("Passed checks", _bullets(check.command for check in result.checks if check.passed)),
        *remarks(result),
    ]
    return Outline(
        name=one_line(result.subject or result.workflow),
        headline=one_line(wording.headline(result)),
        tone=wording.VERDICTS[result.status][1],
        explanation=printable(wording.explanation(result)).strip(),
        facts={name: one_line(value, 300) for name, value in wording.facts(result).items()},
        summary=printable(result.summary).strip(),
        sections=[section for section in sections if section.items],
        provenance=one_line(wording.provenance(result)),
        next_step=one_line(next_step(result)),
    )


def remarks(result: Result) -> list[Section]:
    """What the verdict doesn't cover."""
    unread = (f"{each.path}: {wording.UNREAD[each.reason]}" for each in result.files if each.reason)
    sections = (
        Section("Files not read", _bullets(unread)),
        Section("Test gaps", _bullets(result.test_gaps)),
        Section("Notices", _bullets(result.notices)),
    )
    return [section for section in sections if section.items]


def _open(finding: Finding) -> Item:
    exchange = [wording.happened(moment) for moment in finding.history if moment.text][-2:]
    excerpt = finding.excerpt
    return Item(
        one_line(finding.title),
        mark=finding.id,
        badge=finding.severity,
        tone=SEVERITY_TONES[finding.severity],
        aside=" · ".join((one_line(finding.place), *wording.tags(finding))),
        body=printable("\n\n".join((finding.body.strip(), *exchange))).strip(),
        listing=Listing(_lines(excerpt.lines), excerpt.start, finding.line, finding.file) if excerpt else None,
    )


def _closed(finding: Finding) -> Item:
    tone: Tone = "good" if finding.state == "fixed" else "quiet"
    return Item(one_line(f"{finding.title} ({finding.place})"), finding.id, finding.state, tone)


def _failed(check: Check) -> Item:
    listing = Listing(_lines(check.output.rstrip().splitlines())) if check.output.strip() else None
    return Item(one_line(check.command), tone="bad", aside=wording.ending(check), listing=listing)


def _plan(plan: Plan, in_full: bool) -> list[Section]:
    requirements = Section("Requirements", [_requirement(each, not in_full) for each in plan.requirements])
    if not in_full:
        return [requirements]
    return [
        Section("Steps", _numbered(plan.steps)),
        requirements,
        Section("Assumptions", _bullets(plan.assumptions)),
        Section("Critique", _bullets(plan.critique)),
        Section("Questions", _numbered(plan.questions)),
    ]


def _requirement(requirement: Requirement, under_review: bool) -> Item:
    state = requirement.state
    return Item(
        one_line(requirement.text),
        mark=requirement.id,
        badge=state if under_review or state != "unchecked" else "",
        tone=REQUIREMENT_TONES[state],
        aside=one_line(requirement.evidence) if state != "met" else "",
    )


def _bullets(texts: Iterable[str]) -> list[Item]:
    return [Item(one_line(text)) for text in texts]


def _numbered(texts: Iterable[str]) -> list[Item]:
    return [Item(one_line(text), f"{number}.") for number, text in enumerate(texts, 1)]


def _lines(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(printable(line).replace("\n", r"\n") for line in lines)
