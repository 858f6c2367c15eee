"""Which workflow a request belongs to, and from which base it reads."""

import os

from msgspec.structs import replace

from foureyes.domain.change import Base
from foureyes.domain.errors import UsageError
from foureyes.domain.events import Rebased
from foureyes.domain.ledger import carry
from foureyes.domain.requests import ReviewRequest
from foureyes.domain.workflow import Workflow
from foureyes.workflow.project import Project
from foureyes.workspace import Workspace

PINNED = "pinned, since commits after it have not passed; `--new` starts afresh"


def tree_of(workspace: Workspace, request: ReviewRequest) -> str:
    if revision := request.commit or request.branch:
        return workspace.commit(revision).tree
    return workspace.staged() if request.staged else workspace.snapshot()


def base_of(workspace: Workspace, request: ReviewRequest) -> Base:
    if request.commit:
        return workspace.parent(request.commit)
    return workspace.head_base() if request.staged else workspace.base(request.base, request.branch or "HEAD")


def current_workflow(project: Project, request: ReviewRequest, tree: str, new: bool = False) -> Workflow:
    """The seat's workflow, with its base brought up to date. One whose passed work has landed gets a successor."""
    workspace, workflow = project.workspace, project.store.at(project.seat(request))
    if workflow and workflow.seat.session:
        # The agent under review makes these requests, so none of them may take its edits out of sight.
        if request.base and not _widens(workspace, base_of(workspace, request), workflow):
            raise UsageError(f"The base {request.base!r} would leave out edits of this session. Leave the base out.")
        if (workflow.phase == "cancelled" or new) and not request.base:
            return _start(project, replace(request, base=workflow.base_ref), workflow.base, workflow, workflow.fork)
    if workflow is None or workflow.phase == "cancelled" or new:
        return _start(project, request, base_of(workspace, request), workflow)
    if request.base:
        base = base_of(workspace, request)
    elif workflow.outcome.tree == tree and workflow.outcome.status == "passed":
        return workflow
    elif request.subject:
        request = replace(request, base=workflow.base_ref)
        base = base_of(workspace, request)
    else:
        request = replace(request, base=workflow.base_ref)
        base = follow_base(project, workflow)

    if (
        base.commit == workflow.footing.commit
        and not (request.base and workflow.fork)
        and workspace.has(workflow.base.tree)
    ):
        if base.label != PINNED or workflow.fork or workflow.base.label == PINNED:
            return workflow
    elif workflow.phase == "idle" and workflow.outcome.status == "passed" and _has_landed(project, workflow, base):
        return _start(project, request, base, workflow)
    return project.store.record(workflow.id, Rebased(base, request.base))


def pin_session(project: Project) -> Workflow:
    """Start a host session's workflow at the files as they are, so that only the session's own edits are reviewed."""
    if workflow := project.store.at(project.seat()):
        return workflow
    try:
        fork = project.workspace.base()
    except UsageError:
        fork = project.workspace.head_base()
    tree = project.workspace.snapshot()
    if tree == fork.tree:
        return _start(project, ReviewRequest(), fork, None)
    return _start(project, ReviewRequest(), Base(None, tree, "the files when the session started"), None, fork)


def follow_base(project: Project, workflow: Workflow) -> Base:
    """The base moves with a rebase or a pull, and past our own commits only if they passed."""
    workspace, pinned = project.workspace, workflow.footing
    try:
        base = workspace.base(workflow.base_ref)
    except UsageError:
        if workspace.has(pinned.tree):
            return pinned
        raise
    if base.commit == pinned.commit or not workspace.has(pinned.tree):
        return base
    own = workspace.own_commit(pinned.commit, base.commit)
    return base if own is None or _was_passed(project, workflow, own.tree) else replace(pinned, label=PINNED)


def _widens(workspace: Workspace, base: Base, workflow: Workflow) -> bool:
    pinned = workflow.footing.commit
    return base.commit is None or (pinned is not None and workspace.is_ancestor(base.commit, pinned))


def _was_passed(project: Project, workflow: Workflow, tree: str) -> bool:
    """Whether this commit's tree passed, or holds only some files of a tree that did."""
    starts = project.store.verdicts.starts(workflow.repository, tree, workflow.policy.block_on)
    if any(start.tree == workflow.base.tree for start in starts):
        return True
    passed = next((r for r in reversed(workflow.rounds) if r.status == "passed" and not r.scope), None)
    if passed is None or passed.base != workflow.base.tree or not project.workspace.has(passed.tree):
        return False
    committed = {change.path for change in project.workspace.diff(passed.base, tree)}
    return committed.isdisjoint(change.path for change in project.workspace.diff(tree, passed.tree))


def _has_landed(project: Project, workflow: Workflow, base: Base) -> bool:
    return base.tree == workflow.outcome.tree or bool(
        project.workspace.own_commit(workflow.footing.commit, base.commit)
    )


def _start(
    project: Project, request: ReviewRequest, base: Base, previous: Workflow | None, fork: Base | None = None
) -> Workflow:
    waived = [entry for entry in previous.ledger if entry.state == "waived"] if previous else []
    workflow = Workflow(
        id=os.urandom(5).hex(),
        repository=project.repository,
        seat=project.seat(request),
        base=base,
        base_ref=request.base,
        fork=fork,
        policy=project.settings(fork or base).settings.policy,
        # A waiver is of use only while the code that it covers is still under review.
        ledger=carry((), waived if previous and previous.base.tree == base.tree else (), 1),
    )
    return project.store.start(workflow, previous)
