"""The state of one workflow. `transitions.apply` is the only way to change it."""

from typing import Literal

from msgspec import Struct

from foureyes.domain.change import Base, FileStatus
from foureyes.domain.findings import Entry, Severity
from foureyes.domain.plan import Plan, Requirement
from foureyes.domain.requests import AnyRequest, RunRequest
from foureyes.domain.usage import Usage

Phase = Literal["idle", "running", "cancelled"]
Status = Literal[
    "passed", "no_changes", "planned", "changes_requested", "not_reviewed", "needs_input", "needs_decision", "running"
]


class Policy(Struct, frozen=True):
    """What blocks, and when the loop ends. Pinned when the workflow starts."""

    block_on: Severity = "medium"
    max_rounds: int = 5
    max_tokens: int | None = None


class Seat(Struct, frozen=True):
    """Where a workflow belongs. A seat has one current workflow."""

    root: str
    branch: str | None = None
    subject: str = ""
    session: str | None = None


class Check(Struct, frozen=True):
    """One run of a test or lint command. `exit_code` is None if it ran out of time."""

    command: str
    exit_code: int | None
    output: str

    @property
    def passed(self) -> bool:
        return self.exit_code == 0


class Round(Struct, frozen=True, kw_only=True):
    """One complete reading by the Reviewer. `key` is a digest of everything that it was asked."""

    number: int = 0
    at: float = 0
    key: str
    base: str
    tree: str
    scope: tuple[str, ...] = ()
    files: tuple[FileStatus, ...]
    checks: tuple[Check, ...] = ()
    summary: str = ""
    requirements: tuple[Requirement, ...] = ()
    test_gaps: tuple[str, ...] = ()
    model: str | None = None
    effort: str | None = None
    usage: Usage = Usage()
    notices: tuple[str, ...] = ()
    status: Status = "not_reviewed"
    thread: str | None = None
    brief: str = ""  # a digest of what the thread was told first: another brief needs another thread


class Outcome(Struct, frozen=True):
    """How the last job ended. It has a `key` if it is the verdict on a round."""

    status: Status
    reason: str | None = None
    message: str = ""
    tree: str | None = None
    key: str | None = None
    moved: bool = False  # the files changed during that round
    files: tuple[FileStatus, ...] = ()
    checks: tuple[Check, ...] = ()
    model: str | None = None
    effort: str | None = None
    usage: Usage = Usage()
    notices: tuple[str, ...] = ()

    @property
    def is_plan(self) -> bool:
        """Whether it is the Planner's answer, with or without questions."""
        return self.status == "planned" or self.reason == "questions"


class Answer(Struct, frozen=True):
    """A validated model answer, as JSON, and who gave it."""

    json: str
    model: str | None = None
    effort: str | None = None
    thread: str | None = None
    complete: bool = True


class RunState(Struct, frozen=True):
    """How far `run` has come."""

    request: RunRequest | None = None
    step: Literal["plan", "approve", "edit", "review", "done"] = "plan"
    session: str | None = None  # the editing agent's conversation
    feedback: str = ""  # what the last review asks of it
    trees: tuple[str, ...] = ()  # what each attempt since the last extension left behind
    denied: tuple[str, ...] = ()


class Workflow(Struct, frozen=True, kw_only=True):
    id: str
    repository: str
    seat: Seat
    base: Base
    named_base: bool = False  # the user chose it
    fork: Base | None = None  # the commit behind a base that is a snapshot
    policy: Policy = Policy()
    phase: Phase = "idle"
    job: AnyRequest | None = None
    outcome: Outcome = Outcome("not_reviewed", "pending", "Nothing has been reviewed yet.")
    task: str = ""
    plan: Plan | None = None
    ledger: tuple[Entry, ...] = ()
    disputes: dict[str, str] = {}  # by finding or requirement, until a round has heard them
    waived_files: dict[str, str] = {}  # the tree in which a person accepted each, unread
    rounds: tuple[Round, ...] = ()
    failed_rounds: int = 0  # in a row
    tokens_since_pass: int = 0
    unclaimed: Usage = Usage()  # spent, and not yet part of a round or a plan
    answers: dict[str, Answer] = {}  # paid for and not yet used, by a digest of the prompt
    threads: tuple[str, ...] = ()  # our persistent Codex threads
    thread_lost: bool = False
    run: RunState = RunState()

    @property
    def requirements(self) -> tuple[Requirement, ...]:
        return self.plan.requirements if self.plan else ()

    @property
    def blockers(self) -> tuple[Entry | Requirement, ...]:
        return (*(each for each in self.ledger if each.blocks), *(each for each in self.requirements if each.blocks))

    @property
    def unfinished(self) -> AnyRequest | None:
        """What there is to resume. A run outlasts the reviews that are asked for in between."""
        return self.run.request if self.run.request and self.run.step != "done" else self.job

    @property
    def footing(self) -> Base:
        """The commit that the work started from. The repository's rules are read there."""
        return self.fork or self.base

    @property
    def thread(self) -> str | None:
        """The Reviewer's thread, if we still have it."""
        thread = self.rounds[-1].thread if self.rounds else None
        return thread if thread in self.threads else None

    def round_with(self, key: str | None) -> Round | None:
        return next((round for round in reversed(self.rounds) if round.key == key), None)

    def last_reading(self, scope: tuple[str, ...]) -> Round | None:
        """The latest round that read all of this scope from the present base."""
        readings = (r for r in reversed(self.rounds) if r.base == self.base.tree and r.scope in ((), scope))
        return next(readings, None)
