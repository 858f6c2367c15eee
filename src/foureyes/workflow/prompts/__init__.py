"""What we say to a model. The instructions are the files beside this one; all else is fenced as data."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from foureyes.domain.answers import ReviewAnswer
from foureyes.domain.change import FileChange
from foureyes.domain.findings import Finding
from foureyes.domain.plan import Plan, Reply
from foureyes.domain.text import digest, one_line
from foureyes.domain.workflow import Check, Workflow

MAX_LISTED_FILES = 2000
MAX_AGENDA_CHARACTERS = 120_000  # of findings, and again of disputes. Codex refuses a prompt of over a million.


@cache
def text(name: str) -> str:
    return Path(__file__).with_name(f"{name}.md").read_text(encoding="utf-8").strip()


def fence(name: str, content: str | Iterable[str]) -> str:
    """The tag holds a digest of the content, so the content can't hold the tag that ends it."""
    content = content if isinstance(content, str) else "\n".join(content)
    tag = f"{name}-{digest(content)[:16]}"
    return f"<{tag}>\n{content.removesuffix(chr(10))}\n</{tag}>" if content.strip() else ""


def join(*sections: str) -> str:
    return "\n\n".join(section for section in sections if section)


def section(heading: str, name: str, content: str | Iterable[str]) -> str:
    fenced = fence(name, content)
    return fenced and f"{heading}\n{fenced}"


def briefing(workflow: Workflow, rules: Mapping[str, str]) -> str:
    """What a thread is told once."""
    return join(fence("task", workflow.task), _plan(workflow.plan), project_rules(rules))


def project_rules(rules: Mapping[str, str]) -> str:
    return section("The project's rules:", "rules", (f"# {origin}\n{rule}" for origin, rule in rules.items() if rule))


def planning(task: str, source: str | None, replies: Sequence[Reply], rules: Mapping[str, str]) -> str:
    answered = ("\n".join((*(f"Q: {question}" for question in r.questions), f"A: {r.text}")) for r in replies)
    return join(
        fence("task", task),
        section("Critique and adopt this plan, which was written elsewhere:", "plan", source or ""),
        section("Your questions, with the user's answers. Don't ask them again:", "answers", answered),
        project_rules(rules),
    )


def circumstances(changes: Sequence[FileChange], checks: Sequence[Check], ignored: Sequence[str], focus: str) -> str:
    unsent = [f"{change.path} ({change.kind}, {change.reason})" for change in changes if change.reason]
    return join(
        section("Look hardest at this, and report other defects too:", "focus", focus),
        section("These checks ran on this tree and passed:", "checks", (check.command for check in checks)),
        section("Changed, but not sent:", "files", _capped(unsent)),
        section("The change makes git ignore these paths, so they aren't in the diff:", "files", ignored),
    )


def agenda(workflow: Workflow) -> str:
    """What the Reviewer must rule on."""
    waived = (f"{e.place}: {e.title}" for e in workflow.ledger if e.state == "waived")
    requirements = ", ".join(each.id for each in workflow.requirements if each.state != "waived")
    still_open = findings(e for e in workflow.ledger if e.state == "open")
    disputes = [f"{id}: {text}" for id, text in workflow.disputes.items()]
    return join(
        section("Rule on these open findings:", "findings", _shortened(still_open)),
        section("The author disputes:", "disputes", _shortened(disputes)),
        section("A person waived these. Don't report them again:", "findings", waived),
        requirements and f"Say whether each requirement is met now: {requirements}.",
    )


def findings(found: Iterable[Finding]) -> list[str]:
    return [f"{each.id} [{each.severity}] {each.place}: {each.title}\n{each.body}" for each in found]


def change(diff: str, is_delta: bool) -> str:
    if not diff:
        return "No readable file has changed since your last round." if is_delta else "There is no diff to read."
    return section("Review the edits since your last round:" if is_delta else "Review this change:", "diff", diff)


def integration(changes: Sequence[FileChange], parts: Sequence[ReviewAnswer]) -> str:
    reports = (
        "\n".join(
            (f"Part {number}: {part.summary}", *(f"- {f.file}:{f.line} {one_line(f.title)}" for f in part.findings))
        )
        for number, part in enumerate(parts, 1)
    )
    paths = _capped([f"{change.path} ({change.kind})" for change in changes])
    return join(text("integrate"), fence("files", paths), fence("parts", reports))


def feedback(workflow: Workflow) -> str:
    """What the last outcome asks of an editing agent."""
    outcome = workflow.outcome
    if outcome.status == "no_changes":
        return "No file has changed, so the task is not done."
    failed = [f"$ {check.command}\n{check.output}" for check in outcome.checks if not check.passed]
    unmet = [f"{each.id}: {each.text}\n{each.evidence}" for each in workflow.requirements if each.state == "unmet"]
    unchecked = [
        f"{each.id}: {each.text}" for each in workflow.requirements if each.state == "unchecked" and not failed
    ]
    return join(
        section("These checks failed:", "output", failed),
        section("These findings block:", "findings", findings(entry for entry in workflow.ledger if entry.blocks)),
        section("These requirements are not met:", "requirements", [*unmet, *unchecked]),
    )


def _plan(plan: Plan | None) -> str:
    if plan is None:
        return ""
    lines = [
        plan.summary,
        *(f"{number}. {step}" for number, step in enumerate(plan.steps, 1)),
        *(f"{each.id}: {each.text}" for each in plan.requirements),
        *(f"Assumed: {assumption}" for assumption in plan.assumptions),
        *(f"The user answered {' '.join(reply.questions)} with: {reply.text}" for reply in plan.replies),
    ]
    return join(section("The plan as its author wrote it:", "plan", plan.source or ""), fence("plan", lines))


def _shortened(items: list[str]) -> list[str]:
    """Every item keeps its start, which has its id."""
    if sum(map(len, items)) <= MAX_AGENDA_CHARACTERS:
        return items
    share = max(MAX_AGENDA_CHARACTERS // len(items), 100)
    return [item if len(item) <= share else f"{item[:share]}…" for item in items]


def _capped(lines: list[str]) -> list[str]:
    extra = len(lines) - MAX_LISTED_FILES
    return [*lines[:MAX_LISTED_FILES], f"… and {extra} more"] if extra > 0 else lines
