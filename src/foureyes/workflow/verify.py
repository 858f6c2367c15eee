"""Whether a tree is signed off. This never calls a model, and changes no workflow."""

from contextlib import suppress

from msgspec.structs import replace

from foureyes.domain.change import Base, FileStatus, account_for
from foureyes.domain.errors import UsageError
from foureyes.domain.requests import ReviewRequest
from foureyes.domain.result import Result, result_of
from foureyes.domain.transitions import apply
from foureyes.domain.workflow import Outcome, Workflow
from foureyes.workflow.bases import base_of, follow_base, is_signed_off, refuse_empty_names, tree_of
from foureyes.workflow.carrying import present, revisit
from foureyes.workflow.limits import MAX_CHANGE_BYTES
from foureyes.workflow.project import Project
from foureyes.workspace import ChangeTooLarge

BLOCKED = Outcome("changes_requested", message="This tree has open blockers.")
UNVERIFIED = Outcome("not_reviewed", "unverified", "No pass covers the whole change from this base to this tree.")
UNCOMMITTED = replace(
    UNVERIFIED, message="No pass covers HEAD. Commit all that passed, or review the commits alone with `--branch HEAD`."
)


def verify(
    project: Project,
    *,
    base: str | None = None,
    staged: bool = False,
    commit: str | None = None,
    committed: bool = False,
) -> Result:
    """With `committed`, HEAD takes the working tree's place, as it does in a push."""
    if sum(map(bool, (base or committed, staged, commit))) > 1:
        raise UsageError("Choose one of --base, --committed, --staged and --commit. Only the first two go together.")
    refuse_empty_names(base, commit)
    workspace = project.workspace
    request = ReviewRequest(base=base, staged=staged, commit=commit and workspace.commit(commit).commit)
    if committed and not (base or workspace.has_remote_base()):
        raise UsageError("No remote is known to have this history, so any commit may be new. Pass --base REF.")
    stored = project.store.at(project.seat(request))
    tree = workspace.head_base().tree if committed else tree_of(workspace, request)
    start = follow_base(project, stored) if stored and not (base or request.subject) else base_of(workspace, request)
    workflow = _as_a_review_would_find_it(project, request, stored, start, tree)

    findings = [entry for entry in workflow.ledger if entry.blocks]
    if committed:  # some are in work that came after HEAD
        here = present(workspace, tree, findings)
        findings = [entry for entry in findings if entry in here or tree in entry.open_in]
    workflow = replace(workflow, ledger=tuple(findings))
    if tree == start.tree:
        # A blocker that was pushed is in the base.
        outcome = BLOCKED if present(workspace, tree, findings) else Outcome("no_changes")
    elif findings or any(requirement.state == "unmet" for requirement in workflow.requirements):
        outcome = BLOCKED
    elif not workflow.blockers and is_signed_off(project, start, tree, workflow.policy.block_on):
        outcome = Outcome("passed")
    else:
        outcome = UNCOMMITTED if committed else UNVERIFIED
    outcome = replace(outcome, tree=tree, files=_files(project, workflow, tree, outcome))
    return result_of(workflow, outcome)


def _files(project: Project, workflow: Workflow, tree: str, outcome: Outcome) -> tuple[FileStatus, ...]:
    """A pass says which files were not read, even if it is another workflow's."""
    base = workflow.base.tree
    if round := next((r for r in workflow.rounds if (r.base, r.tree, r.scope) == (base, tree, ())), None):
        return round.files
    if outcome.status == "passed":
        with suppress(ChangeTooLarge):  # many passes in a row
            return account_for(project.workspace.diff(base, tree, limit=MAX_CHANGE_BYTES))
    return ()


def _as_a_review_would_find_it(
    project: Project, request: ReviewRequest, stored: Workflow | None, base: Base, tree: str
) -> Workflow:
    workflow = Workflow(id="", repository=project.repository, seat=project.seat(request), base=base)
    if stored and stored.phase != "cancelled":
        workflow = stored
    # Under today's rules, whichever ones the workflow has pinned.
    workflow = replace(workflow, base=base, policy=project.settings(base).settings.policy, phase="running")
    event = revisit(project, workflow, tree)
    return apply(workflow, event) if event else workflow
