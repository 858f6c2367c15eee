"""The base and the tree of a request, and how a pinned base follows the history."""

from foureyes.domain.change import Base
from foureyes.domain.errors import UsageError
from foureyes.domain.findings import Severity
from foureyes.domain.requests import ReviewRequest
from foureyes.domain.workflow import Workflow
from foureyes.workflow.project import Project
from foureyes.workspace import Workspace


def refuse_empty_names(*names: str | None) -> None:
    """Such as an unset variable in a script, which must not come to mean the working tree."""
    if "" in names:
        raise UsageError("The name of a commit or branch is empty. Give a name, or leave the option out.")


def tree_of(workspace: Workspace, request: ReviewRequest) -> str:
    if revision := request.commit or request.branch:
        return workspace.commit(revision).tree
    return workspace.staged() if request.staged else workspace.snapshot()


def base_of(workspace: Workspace, request: ReviewRequest) -> Base:
    if request.commit:
        return workspace.parent(request.commit)
    return workspace.head_base() if request.staged else workspace.base(request.base, request.branch or "HEAD")


def follow_base(project: Project, workflow: Workflow) -> Base:
    """The working tree's base when the request names none.

    It moves with a rebase or a pull, and past our own commits only if they passed. One that the user once named is
    kept only if it is older than the default one.
    """
    workspace, pinned = project.workspace, workflow.footing
    try:
        base = workspace.base()
    except UsageError:
        if workspace.has(pinned.tree):
            return pinned
        raise
    if base.commit == pinned.commit or not workspace.has(pinned.tree):
        return base
    own = workspace.own_commit(pinned.commit, base.commit)
    if own and not _was_passed(project, workflow, own.tree):
        return Base(pinned.commit, pinned.tree, "pinned, since later commits have not passed; `--new` starts afresh")
    return pinned if workflow.named_base and not own and precedes(workspace, pinned, base) else base


def is_signed_off(project: Project, base: Base, tree: str, block_on: Severity) -> bool:
    """Whether passes lead to the tree from this base, or from an earlier one with only our own commits in between.

    If the base holds commits of others that the pass never saw, the same tree is now a change that undoes them.
    """
    workspace = project.workspace
    starts = set()
    for start in project.store.verdicts.starts(project.repository, tree, block_on):
        if start.tree == base.tree:
            return True
        starts.add(start)
    earlier = (start.commit for start in starts if precedes(workspace, Base(start.commit, start.tree, ""), base))
    return any(
        commit and (own := workspace.own_commit(commit, base.commit)) and own.tree == base.tree for commit in earlier
    )


def precedes(workspace: Workspace, older: Base, newer: Base) -> bool:
    return older.commit is None or (newer.commit is not None and workspace.is_ancestor(older.commit, newer.commit))


def _was_passed(project: Project, workflow: Workflow, tree: str) -> bool:
    """Whether this commit's tree passed, or holds only some files of a tree that did."""
    if is_signed_off(project, workflow.base, tree, workflow.policy.block_on):
        return True
    passed = next((r for r in reversed(workflow.rounds) if r.status == "passed" and not r.scope), None)
    if passed is None or passed.base != workflow.base.tree or not project.workspace.has(passed.tree):
        return False
    committed = {change.path for change in project.workspace.diff(passed.base, tree)}
    return committed.isdisjoint(change.path for change in project.workspace.diff(tree, passed.tree))
