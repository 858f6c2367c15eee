"""The state table of a workflow, and what each event does to it."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from foureyes.domain import events as e
from foureyes.domain import ledger, policy
from foureyes.domain.errors import UsageError
from foureyes.domain.findings import Entry
from foureyes.domain.plan import Requirement, cover
from foureyes.domain.requests import RunRequest
from foureyes.domain.usage import Usage
from foureyes.domain.workflow import Outcome, Phase, Workflow

CANCELLED = Outcome("not_reviewed", "cancelled", "The workflow was cancelled.")
BASE_MOVED = Outcome("not_reviewed", "stale", "The base has moved since the last round.")
UNDECIDED = Outcome("not_reviewed", "interrupted", "The job was interrupted.")


class WorkflowCancelled(UsageError):
    def __init__(self, id: str) -> None:
        super().__init__(f"Workflow {id} was cancelled. Run `foureyes review` to start another.")


def apply(workflow: Workflow, event: e.Event) -> Workflow:
    moves, effect = TABLE[type(event)]
    if workflow.phase not in moves:
        if workflow.phase == "cancelled":
            raise WorkflowCancelled(workflow.id)
        raise ValueError(f"{type(event).__name__} can't happen to a workflow that is {workflow.phase}")
    return effect(replace(workflow, phase=moves[workflow.phase]), event)


def find(workflow: Workflow, id: str) -> Entry | Requirement:
    """The open finding or unmet requirement that a dispute or a waiver names."""
    pending = {each.id: each for each in (*(e for e in workflow.ledger if e.state == "open"), *workflow.blockers)}
    if id not in pending:
        raise UsageError(f"{id} is not open in workflow {workflow.id}. Open: {', '.join(pending) or 'nothing'}.")
    return pending[id]


def _begin(w: Workflow, event: e.Began) -> Workflow:
    run = replace(w.run, request=event.job) if isinstance(event.job, RunRequest) else w.run
    return replace(w, job=event.job, outcome=UNDECIDED, run=run)


def _rebase(w: Workflow, event: e.Rebased) -> Workflow:
    outcome = w.outcome if event.base.tree == w.base.tree or w.outcome.key is None else BASE_MOVED
    return replace(w, base=event.base, named_base=event.named, fork=None, outcome=outcome)


def _revisit(w: Workflow, event: e.Revisited) -> Workflow:
    round = len(w.rounds) + 1
    entries = tuple(
        ledger.mark(each, round, "reopened", event.reopened[each.id], state="open")
        if each.id in event.reopened
        else each
        for each in w.ledger
    )
    files = {path: tree for path, tree in w.waived_files.items() if path not in event.changed}
    return _inherit(replace(w, ledger=entries, waived_files=files), event.inherited)


def _inherit(w: Workflow, entries: tuple[Entry, ...]) -> Workflow:
    weighed = (policy.weigh(entry, w.policy) for entry in entries)
    return replace(w, ledger=ledger.carry(w.ledger, weighed, len(w.rounds) + 1), outcome=UNDECIDED)


def _adopt(w: Workflow, event: e.Adopted) -> Workflow:
    round = replace(event.round, number=len(w.rounds) + 1, usage=Usage(), thread=None)
    return replace(_inherit(w, event.entries), rounds=(*w.rounds, round))


def _drop_thread(w: Workflow, event: e.ThreadDropped) -> Workflow:
    threads = tuple(id for id in w.threads if id != event.thread)
    return replace(w, threads=threads, thread_lost=w.thread_lost or event.lost)


def _spend(w: Workflow, event: e.Spent) -> Workflow:
    tokens = w.tokens_since_pass + event.usage.tokens
    return replace(w, unclaimed=w.unclaimed + event.usage, tokens_since_pass=tokens)


def _plan(w: Workflow, event: e.Planned) -> Workflow:
    outcome = Outcome("needs_input", "questions") if event.plan.questions else Outcome("planned")
    outcome = replace(outcome, model=event.model, effort=event.effort, usage=w.unclaimed, notices=event.notices)
    disputes = {id: text for id, text in w.disputes.items() if id.startswith("F")}
    return replace(
        w, task=event.task, plan=event.plan, outcome=outcome, disputes=disputes, answers={}, unclaimed=Usage()
    )


def _review(w: Workflow, event: e.Reviewed) -> Workflow:
    number, round = len(w.rounds) + 1, event.round
    entries = ledger.rule(w.ledger, event.rulings if event.complete else (), number)
    raised = (policy.weigh(entry, w.policy) for entry in event.raised)
    entries = ledger.admit(tuple(_move(each, event.places.get(each.id)) for each in entries), raised, number)
    if not event.complete:
        # What it found stands. What it would close doesn't, and the round isn't counted.
        message = f"The Reviewer could not read all that it needed: {round.summary}"
        outcome = Outcome("not_reviewed", "incomplete", message, round.tree, usage=w.unclaimed, notices=round.notices)
        answers = {prompt: answer for prompt, answer in w.answers.items() if answer.complete}
        return replace(w, ledger=entries, outcome=outcome, answers=answers)

    edited = not w.rounds or w.rounds[-1].tree != round.tree
    w = _with_requirements(w, cover(w.requirements, event.coverage, edited))
    w = replace(w, ledger=ledger.note_open(entries, round.tree))
    w = replace(
        w,
        disputes={id: text for id, text in w.disputes.items() if event.heard.get(id) != text},
        failed_rounds=w.failed_rounds + bool(w.blockers),
        answers={},
        thread_lost=False,
    )
    status = policy.verdict(w, round, event.moved).status
    round = replace(round, number=number, usage=w.unclaimed, requirements=w.requirements, status=status)
    return _judge(replace(w, rounds=(*w.rounds, round), unclaimed=Usage()), round.key, event.moved)


def _move(entry: Entry, place: e.Place | None) -> Entry:
    if place is None or entry.state != "open":
        return entry
    return replace(entry, file=place.file, line=place.line, excerpt=place.excerpt, anchors=place.anchors)


def _recall(w: Workflow, event: e.Recalled) -> Workflow:
    round = w.round_with(event.key)
    then = {each.id: each for each in round.requirements} if round else {}
    requirements = tuple(now if now.state == "waived" else then.get(now.id, now) for now in w.requirements)
    return _judge(_with_requirements(w, requirements), event.key)


def _judge(w: Workflow, key: str, moved: bool = False) -> Workflow:
    """The only way to a pass."""
    round = w.round_with(key)
    if round is None:
        raise ValueError("No round has read that tree")
    outcome = replace(policy.verdict(w, round, moved), tree=round.tree, key=key, moved=moved)
    # A pass on part of the change gives no new rounds for the rest.
    if outcome.status == "passed" and not round.scope:
        run = replace(w.run, step="done") if w.run.step == "review" else w.run
        w = replace(w, failed_rounds=0, tokens_since_pass=0, run=run)
    return replace(w, outcome=outcome)


def _rejudge(w: Workflow) -> Workflow:
    """A person's decision counts at once for the tree that was last judged."""
    if w.outcome.key and w.outcome.status in ("changes_requested", "needs_decision"):
        return _judge(w, w.outcome.key, w.outcome.moved)
    return w


def _stop(w: Workflow, event: e.Stopped) -> Workflow:
    if event.outcome.status == "passed":
        raise ValueError("Only a round can pass a tree")
    return replace(w, outcome=replace(event.outcome, key=None, usage=w.unclaimed))


def _dispute(w: Workflow, event: e.Disputed) -> Workflow:
    target = find(w, event.id)
    entries = tuple(ledger.mark(x, len(w.rounds), "disputed", event.text) if x is target else x for x in w.ledger)
    return replace(w, ledger=entries, disputes=w.disputes | {event.id: event.text})


def _waive(w: Workflow, event: e.Waived) -> Workflow:
    target = find(w, event.id)
    entries = tuple(
        ledger.mark(x, len(w.rounds), "waived", event.reason, state="waived") if x is target else x for x in w.ledger
    )
    requirements = tuple(
        replace(x, state="waived", evidence=event.reason) if x is target else x for x in w.requirements
    )
    disputes = {id: text for id, text in w.disputes.items() if id != event.id}
    return _rejudge(_with_requirements(replace(w, ledger=entries, disputes=disputes), requirements))


def _waive_file(w: Workflow, event: e.FileWaived) -> Workflow:
    return _rejudge(replace(w, waived_files=w.waived_files | {event.path: event.tree}))


def _extend(w: Workflow, _: e.Extended) -> Workflow:
    return _rejudge(replace(w, failed_rounds=0, tokens_since_pass=0, run=replace(w.run, trees=())))


def _with_requirements(w: Workflow, requirements: tuple[Requirement, ...]) -> Workflow:
    return replace(w, plan=replace(w.plan, requirements=requirements)) if w.plan else w


Moves = dict[Phase, Phase]
IN_A_JOB: Moves = {"running": "running"}
UNTIL_CANCELLED: Moves = {"idle": "idle", "running": "running"}
ALWAYS: Moves = {**UNTIL_CANCELLED, "cancelled": "cancelled"}

# For each event: the phases in which it can happen, the phase that it leads to, and its effect.
# A job can begin on a running workflow because the one before it may have been killed.
TABLE: dict[type[e.Event], tuple[Moves, Callable[[Workflow, Any], Workflow]]] = {
    e.Began: ({"idle": "running", "running": "running"}, _begin),
    e.Ended: ({"running": "idle", "cancelled": "cancelled"}, lambda w, _: w),
    e.Cancelled: (dict.fromkeys(ALWAYS, "cancelled"), lambda w, _: replace(w, outcome=CANCELLED)),
    e.Rebased: (UNTIL_CANCELLED, _rebase),
    e.Revisited: (IN_A_JOB, _revisit),
    e.ThreadStarted: (ALWAYS, lambda w, x: replace(w, threads=(*w.threads, x.thread))),
    e.ThreadDropped: (ALWAYS, _drop_thread),
    e.Spent: (ALWAYS, _spend),
    e.Answered: (ALWAYS, lambda w, x: replace(w, answers=w.answers | {x.prompt: x.answer})),
    e.Planned: (IN_A_JOB, _plan),
    e.Reviewed: (IN_A_JOB, _review),
    e.Adopted: (IN_A_JOB, _adopt),
    e.Recalled: (IN_A_JOB, _recall),
    e.Stopped: (IN_A_JOB, _stop),
    e.Advanced: (IN_A_JOB, lambda w, x: replace(w, run=x.run, outcome=UNDECIDED)),
    e.Disputed: (UNTIL_CANCELLED, _dispute),
    e.Waived: (UNTIL_CANCELLED, _waive),
    e.FileWaived: (UNTIL_CANCELLED, _waive_file),
    e.Extended: (UNTIL_CANCELLED, _extend),
}
