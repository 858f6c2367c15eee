"""Whether a tree is signed off. This never calls a model."""

from foureyes.domain.change import Base
from foureyes.domain.errors import UsageError
from foureyes.domain.requests import ReviewRequest
from foureyes.domain.result import Result
from foureyes.domain.workflow import Status, Workflow
from foureyes.workflow.bases import base_of, follow_base, tree_of
from foureyes.workflow.carrying import blockers_in, present
from foureyes.workflow.project import Project


def verify(project: Project, *, base: str | None = None, staged: bool = False, commit: str | None = None) -> Result:
    if sum(map(bool, (base, staged, commit))) > 1:
        raise UsageError("Choose one of --base, --staged and --commit.")
    workspace = project.workspace
    request = ReviewRequest(base=base, staged=staged, commit=commit and workspace.commit(commit).commit)
    seat = project.seat(request)
    workflow = project.store.at(seat)
    tree = tree_of(workspace, request)
    start = _required_base(project, request, workflow)

    ledger = workflow.ledger if workflow else ()
    own = [entry for entry in ledger if entry.blocks]
    known = {entry.fingerprint for entry in ledger}
    blockers = present(workspace, tree, own) if tree == start.tree else own
    blockers += [entry for entry in blockers_in(project, seat, start.tree, tree) if entry.fingerprint not in known]

    status: Status
    if blockers:
        status, message = "changes_requested", "This tree has open blocking findings."
    elif tree == start.tree:
        status, message = "no_changes", ""
    elif _is_signed_off(project, start, tree):
        status, message = "passed", ""
    else:
        status, message = "not_reviewed", "No pass covers the whole change from this base to this tree."
        if workflow and workflow.base.commit not in (None, start.commit):
            message += (
                f" The workflow here reads from {workflow.base.label}: pass the same --base, or review with --new."
            )
    return Result(
        workflow=workflow.id if workflow else "",
        round=len(workflow.rounds) if workflow else 0,
        status=status,
        reason="unverified" if status == "not_reviewed" else None,
        message=message,
        base=start.commit or start.tree,
        base_label=start.label,
        tree=tree,
        subject=request.subject,
        findings=tuple(entry.public() for entry in blockers),
    )


def _required_base(project: Project, request: ReviewRequest, workflow: Workflow | None) -> Base:
    """The older of the default base and the pinned one: neither pushing nor a narrow `--base` hides anything."""
    workspace = project.workspace
    if workflow is None or workflow.phase == "cancelled" or request.subject or request.base:
        return base_of(workspace, request)
    try:
        default = workspace.base()
    except UsageError:
        return follow_base(project, workflow)
    if default.commit == workflow.footing.commit:
        return default
    pinned = follow_base(project, workflow)
    return pinned if pinned.commit is None or _precedes(project, pinned.commit, default) else default


def _is_signed_off(project: Project, base: Base, tree: str) -> bool:
    starts = project.store.verdicts.starts(project.repository, tree, project.settings(base).settings.block_on)
    return any(start.tree == base.tree or _precedes(project, start.commit, base) for start in starts)


def _precedes(project: Project, commit: str | None, base: Base) -> bool:
    return bool(commit and base.commit and project.workspace.is_ancestor(commit, base.commit))
