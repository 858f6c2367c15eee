"""What blocks, and what a round's findings add up to. The model never chooses a status."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from foureyes.domain.answers import Reported
from foureyes.domain.change import FileStatus
from foureyes.domain.findings import RANK, Entry
from foureyes.domain.hunks import Hunks
from foureyes.domain.workflow import Outcome, Policy, Round, Status, Workflow

TOUCH_MARGIN = 3  # lines
LIMITS = ("round_limit", "token_limit", "no_progress")  # the reasons that a person can lift


class LimitReached(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def is_late(finding: Reported, settled: bool) -> bool:
    """So that loops end, a new minor finding in `settled` code is a note, unless the latest edit broke that code."""
    return settled and not finding.regression and RANK[finding.severity] <= RANK["medium"]


def weigh(entry: Entry, policy: Policy) -> Entry:
    """With `blocking` set. One that blocked under a stricter policy goes on blocking."""
    is_severe = RANK[entry.severity] >= RANK[policy.block_on]
    return replace(entry, blocking=entry.blocking or (is_severe and not entry.late))


def is_settled(file: str, line: int, earlier: Round | None, edits: Mapping[str, Hunks]) -> bool:
    """Whether an earlier round read this line, and no edit has touched it since."""
    if earlier is None or not any(each.path == file and each.reviewed for each in earlier.files):
        return False
    return file not in edits or not edits[file].touches(line, TOUCH_MARGIN)


def limit_reached(workflow: Workflow) -> Outcome | None:
    policy = workflow.policy
    if workflow.failed_rounds >= policy.max_rounds:
        return Outcome(
            "needs_decision", "round_limit", f"{workflow.failed_rounds} rounds in a row ended without a pass."
        )
    return over_budget(workflow)


def over_budget(workflow: Workflow) -> Outcome | None:
    budget = workflow.policy.max_tokens
    if budget is not None and workflow.tokens_since_pass >= budget:
        return Outcome("needs_decision", "token_limit", f"The budget of {budget:,} tokens is used up.")
    return None


def unread(workflow: Workflow, files: Sequence[FileStatus]) -> Outcome | None:
    """Why these files can't be signed off, whatever the Reviewer says of the rest."""
    missed = [each for each in files if not each.reviewed and each.path not in workflow.waived_files]
    if huge := [each.path for each in missed if each.reason == "too large"]:
        return Outcome("needs_decision", "unreadable", f"Too large to read: {', '.join(huge)}.")
    if copies := [each.path for each in missed if each.reason == "misnamed credential"]:
        message = f"Named like source, but withheld for having a credential file's content: {', '.join(copies)}."
        return Outcome("needs_decision", "unreadable", message)
    if missed and not any(each.reviewed for each in files):
        return Outcome("needs_decision", "unreadable", "Every changed file is binary or withheld, so none can be read.")
    return None


def verdict(workflow: Workflow, round: Round, moved: bool) -> Outcome:
    """The status of a round's tree, given the ledger as it is now."""
    if workflow.blockers:
        return limit_reached(workflow) or Outcome("changes_requested")
    if moved or round.base != workflow.base.tree:
        return Outcome("not_reviewed", "stale", "The files changed during the review, so it signs off nothing.")
    return unread(workflow, round.files) or Outcome("passed")


def needs_reading(workflow: Workflow, key: str) -> bool:
    """False if a round has answered this very question, so that asking again never re-rolls a verdict."""
    round = workflow.round_with(key)
    if round is None or workflow.disputes:
        return True
    return any(entry.blocks and round.tree not in entry.open_in for entry in workflow.ledger)


EXIT_CODES: dict[Status, int] = {
    "passed": 0,
    "no_changes": 0,
    "planned": 0,
    "changes_requested": 1,
    "not_reviewed": 3,
    "needs_input": 4,
    "needs_decision": 4,
    "running": 5,
}
