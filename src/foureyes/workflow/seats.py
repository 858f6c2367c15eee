"""Which workflow a request belongs to: the seat's current one, or a successor."""

import os

from msgspec.structs import replace

from foureyes.domain.change import Base
from foureyes.domain.errors import UsageError
from foureyes.domain.events import Cancelled, Rebased
from foureyes.domain.ledger import carry
from foureyes.domain.requests import ReviewRequest
from foureyes.domain.workflow import Workflow
from foureyes.workflow.bases import base_of, follow_base, is_signed_off, precedes
from foureyes.workflow.carrying import present
from foureyes.workflow.project import Project


def current_workflow(project: Project, request: ReviewRequest, tree: str | None = None) -> Workflow:
    """With its base brought up to date. `tree` is the one to review, if the request is for a review."""
    workflow = project.store.at(project.seat(request))
    if workflow is None:
        return _start(project, _fresh(project, request, base_of(project.workspace, request)))
    base = _base_for(project, workflow, request)
    has_moved = base.commit != workflow.footing.commit or not project.workspace.has(workflow.base.tree)
    keeps_snapshot = workflow.fork and not has_moved and not request.base

    if request.new or workflow.phase == "cancelled":
        guard_requirements(project, workflow)
        successor = _fresh(project, request, base)
        if keeps_snapshot:
            successor = replace(successor, base=workflow.base, fork=workflow.fork)
        return _start(project, _heir(project, workflow, successor, tree), workflow)
    if keeps_snapshot:
        return workflow
    if (
        has_moved
        and workflow.phase == "idle"
        and (passed := workflow.outcome.tree)
        and workflow.outcome.status == "passed"
    ):
        if passed == tree and not request.base and is_signed_off(project, base, passed, workflow.policy.block_on):
            return workflow  # it has only been committed, and the pass is still the news
        if base.tree == passed or project.workspace.own_commit(workflow.footing.commit, base.commit):
            return _start(project, _fresh(project, request, base), workflow)
    named = bool(request.base) or (workflow.named_base and not has_moved)
    if (base, named) == (workflow.base, workflow.named_base):
        return workflow
    return project.store.record(workflow.id, Rebased(base, named))


def guard_requirements(project: Project, workflow: Workflow) -> None:
    """Call before a plan is dropped. Findings are carried over, but an unmet requirement would vanish with it."""
    unmet = [each.id for each in workflow.requirements if each.state == "unmet"]
    if unmet and project.by_agent and workflow.phase != "cancelled":
        raise UsageError(
            f"The present plan is not met: {', '.join(unmet)}. Meet or `dispute` that, and `review` again. If the plan "
            f"is no longer wanted, ask the user to run `foureyes cancel {workflow.id}` at a terminal of their own."
        )


def pin_session(project: Project) -> Workflow:
    """Start a host session's workflow at the files as they are, so that only the session's own edits are reviewed."""
    if workflow := project.store.at(project.seat()):
        return workflow
    try:
        fork = project.workspace.base()
    except UsageError:
        fork = project.workspace.head_base()
    workflow, tree = _fresh(project, ReviewRequest(), fork), project.workspace.snapshot()
    if tree != fork.tree:
        workflow = replace(workflow, base=Base(None, tree, "the files when the session started"), fork=fork)
    return _start(project, workflow)


def _base_for(project: Project, workflow: Workflow, request: ReviewRequest) -> Base:
    session = workflow.seat.session
    if not (request.subject or request.base or (request.new and not session)):
        return follow_base(project, workflow)
    base = base_of(project.workspace, request)
    # The agent under review makes a session's requests, so none of them may take its edits out of sight.
    if session and not precedes(project.workspace, base, workflow.footing):
        raise UsageError(f"The base {request.base!r} would leave out edits of this session. Leave the base out.")
    return base


def _fresh(project: Project, request: ReviewRequest, base: Base) -> Workflow:
    return Workflow(
        id=os.urandom(5).hex(),
        repository=project.repository,
        seat=project.seat(request),
        base=base,
        named_base=bool(request.base),
        policy=project.settings(base).settings.policy,
    )


def _heir(project: Project, previous: Workflow, successor: Workflow, tree: str | None) -> Workflow:
    """Starting over on the same work keeps its waivers, and gives no new rounds to a finding that is still there."""
    if previous.base.tree == successor.base.tree:
        waived = (entry for entry in previous.ledger if entry.state == "waived")
        successor = replace(successor, ledger=carry((), waived, 1), waived_files=previous.waived_files)
    if tree and present(project.workspace, tree, [entry for entry in previous.ledger if entry.blocks]):
        successor = replace(
            successor, failed_rounds=previous.failed_rounds, tokens_since_pass=previous.tokens_since_pass
        )
    return successor


def _start(project: Project, workflow: Workflow, previous: Workflow | None = None) -> Workflow:
    if previous and previous.phase == "running":
        project.store.record(previous.id, Cancelled())  # or its job would go on, out of sight
    return project.store.start(workflow, previous)
