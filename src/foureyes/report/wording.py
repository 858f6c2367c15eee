"""The phrases that every format shares."""

from typing import Literal

from foureyes.domain.findings import Finding, Moment
from foureyes.domain.result import Result
from foureyes.domain.usage import Usage
from foureyes.domain.workflow import Check, Status

Tone = Literal["good", "bad", "warn", "info", "quiet"]

VERDICTS: dict[Status, tuple[str, Tone]] = {
    "passed": ("Passed", "good"),
    "no_changes": ("No changes", "info"),
    "planned": ("Planned", "info"),
    "changes_requested": ("Changes requested", "bad"),
    "not_reviewed": ("Not reviewed", "warn"),
    "needs_input": ("Needs input", "warn"),
    "needs_decision": ("Needs a decision", "warn"),
    "running": ("Still running", "warn"),
}
UNREAD = {
    "binary": "binary",
    "withheld": "withheld, as it may hold credentials",
    "misnamed credential": "withheld, as it has the content of a credential file",
    "too large": "too large",
}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def short(object_id: str) -> str:
    return object_id[:10]


def is_undecided(result: Result) -> bool:
    """Whether the change has no verdict, so that a lack of findings means nothing."""
    return result.status in ("not_reviewed", "needs_input", "needs_decision", "running")


def headline(result: Result) -> str:
    """The status, with its reason or with what stands in the way."""
    blocking = sum(finding.blocking for finding in result.open_findings)
    amounts = {
        "blocking finding": blocking,
        "unmet requirement": sum(each.state == "unmet" for each in result.plan.requirements) if result.plan else 0,
        "note": len(result.open_findings) - blocking,
    }
    tally = ", ".join(count(number, noun) for noun, number in amounts.items() if number)
    detail = result.reason.replace("_", " ") if result.reason else tally
    title, _ = VERDICTS[result.status]
    return f"{title}: {detail}" if detail else title


def explanation(result: Result) -> str:
    """What the status means here. A pass names the tree that it is a fact about."""
    if result.status == "passed":
        reach = f"only {', '.join(result.scope)} in" if result.scope else "the change up to"
        gap = f", except for {count(unread, 'file')} not read" if (unread := _unread(result)) else ""
        return f"This pass covers {reach} tree {short(result.tree or '')}{gap}. {result.message}".rstrip()
    if result.status in ("not_reviewed", "running") and result.round and (result.findings or result.plan):
        return f"{result.message} Findings and requirements are as of round {result.round}.".lstrip()
    return result.message


def facts(result: Result) -> dict[str, str]:
    """What was compared with what."""
    unread = _unread(result)
    files = f"{count(len(result.files), 'file')} changed" + f", {unread} not read" * bool(unread)
    known = {
        "Subject": result.subject,
        "Base": short(result.base) + f" ({result.base_label})" * bool(result.base_label),
        "Tree": short(result.tree) + f" ({files})" * bool(result.files) if result.tree else "",
        "Scope": ", ".join(result.scope),
        "Task": result.task,
    }
    return {name: value for name, value in known.items() if value}


def tags(finding: Finding) -> list[str]:
    """What sets an open finding apart from a plain blocker."""
    is_open, steps = finding.state == "open", [moment.step for moment in finding.history]
    applies = {
        "note": is_open and not finding.blocking,
        "disputed": is_open and steps[-1:] == ["disputed"],
        "upheld": is_open and steps[-1:] == ["upheld"] and "disputed" in steps,
        "not located": not finding.located,
    }
    return [tag for tag, holds in applies.items() if holds]


def happened(moment: Moment) -> str:
    between_rounds = moment.step in ("disputed", "waived")
    when = f"{moment.step.capitalize()} {'after' if between_rounds else 'in'} round {moment.round}"
    return f"{when}: {moment.text}" if moment.text else when


def ending(check: Check) -> str:
    if check.exit_code is None:
        return "ran out of time"
    return "passed" if check.passed else f"failed with exit code {check.exit_code}"


def spent(usage: Usage) -> str:
    return f"{count(usage.turns, 'turn')}, {usage.input:,} tokens in ({usage.cached:,} cached), {usage.output:,} out"


def provenance(result: Result) -> str:
    """Which workflow and round this is, who answered, and at what cost."""
    parts = (
        result.workflow and f"Workflow {result.workflow}" + f", round {result.round}" * bool(result.round),
        " ".join(filter(None, (result.model, result.effort and f"({result.effort} effort)"))),
        spent(result.usage) if result.usage.turns or result.usage.tokens else "",
    )
    return " · ".join(filter(None, parts))


def _unread(result: Result) -> int:
    return sum(not each.reviewed for each in result.files)
