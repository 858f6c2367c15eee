"""What every interface reports: the same object in Python, as JSON and in each report format."""

from msgspec import Struct

from foureyes.domain.change import FileStatus
from foureyes.domain.errors import WRONG_USAGE
from foureyes.domain.findings import RANK, Finding
from foureyes.domain.plan import Plan
from foureyes.domain.policy import EXIT_CODES
from foureyes.domain.usage import Usage
from foureyes.domain.workflow import Check, Outcome, Status, Workflow

RUNNING = Outcome("running")


class Result(Struct, frozen=True, kw_only=True):
    workflow: str
    round: int = 0
    status: Status
    reason: str | None = None
    message: str = ""  # for a person: why there is no verdict, or why it needs them
    base: str  # a commit, or a tree if the base is no commit
    base_label: str = ""
    tree: str | None = None
    subject: str = ""  # "staged", "commit …" or "branch …"; empty for the working tree
    scope: tuple[str, ...] = ()
    summary: str = ""
    findings: tuple[Finding, ...] = ()  # open ones first, the worst first
    files: tuple[FileStatus, ...] = ()
    usage: Usage = Usage()
    model: str | None = None
    effort: str | None = None
    task: str = ""
    plan: Plan | None = None
    checks: tuple[Check, ...] = ()
    test_gaps: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()

    @property
    def exit_code(self) -> int:
        return WRONG_USAGE if self.reason == "usage" else EXIT_CODES[self.status]

    @property
    def open_findings(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.state == "open")


def result_of(workflow: Workflow, outcome: Outcome | None = None) -> Result:
    outcome = outcome or workflow.outcome
    round = workflow.round_with(outcome.key)
    entries = () if outcome.status == "no_changes" else workflow.ledger
    findings = sorted(
        (e.public() for e in entries), key=lambda f: (f.state != "open", not f.blocking, -RANK[f.severity])
    )
    planning = workflow.plan if outcome.status in ("planned", "needs_input") else None
    details = round or outcome
    return Result(
        workflow=workflow.id,
        round=round.number if round else len(workflow.rounds),
        status=outcome.status,
        reason=outcome.reason,
        message=outcome.message,
        base=workflow.base.commit or workflow.base.tree,
        base_label=workflow.base.label,
        tree=outcome.tree,
        subject=workflow.seat.subject,
        scope=round.scope if round else (),
        summary=round.summary if round else planning.summary if planning else "",
        findings=tuple(findings),
        files=details.files,
        usage=details.usage,
        model=details.model,
        effort=details.effort,
        task=workflow.task,
        plan=workflow.plan,
        checks=details.checks,
        test_gaps=round.test_gaps if round else (),
        notices=(*details.notices, *(f"A person accepted {path} unread." for path in workflow.waived_files)),
    )


def next_step(result: Result) -> str:
    """What to do about a result, for a person at the command line."""
    review = f"`foureyes review --{result.subject}`" if result.subject else "`foureyes review`"
    there = f" --workflow {result.workflow}" if result.subject.startswith("branch") and result.workflow else ""
    by_reason = {
        "check_failed": f"Fix the failing check, then run {review} again.",
        "login": "Run `foureyes login`, then `foureyes resume`.",
        "pending": f"Run {review}.",
        "stale": f"Run {review} again: it reads only what is new.",
        "unverified": f"Run {review}.",
        "interrupted": "Run `foureyes resume` to continue.",
        "approval": "Run `foureyes resume` at a terminal to approve the plan.",
        "unreadable": "Ignore those files in git, or have a person accept them: `foureyes waive PATH --reason TEXT`.",
        "cancelled": f"Run {review} to start another workflow.",
    }
    by_status: dict[Status, str] = {
        "planned": f"Implement the plan, then run {review}.",
        "changes_requested": f"Fix what blocks, or `foureyes dispute ID TEXT{there}`, then run {review} again.",
        "not_reviewed": "This is not a pass. Try again with `foureyes resume`.",
        "needs_input": "Reply with `foureyes answer TEXT`.",
        "needs_decision": "At a terminal, a person can `foureyes resume`, or `foureyes waive ID --reason TEXT`.",
        "running": f"Run `foureyes wait {result.workflow}` for the result.",
    }
    return by_reason.get(result.reason or "") or by_status.get(result.status, "")
