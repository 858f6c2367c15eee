"""Work that the gate will never review, because it isn't where the session looks. The user is told of it."""

from pathlib import Path

from foureyes.domain.text import one_line
from foureyes.domain.workflow import Workflow
from foureyes.hosts.gate import is_signed_off
from foureyes.store.sessions import Session
from foureyes.workflow.project import Project


def before_session(project: Project, workflow: Workflow) -> str:
    """For a conversation that goes on under a new id, as after `/clear`, and takes its own edits for the base."""
    if workflow.fork is None or _has_passed(project, workflow, workflow.base.tree):
        return ""
    return "foureyes: earlier changes here have not passed, and this session leaves them out. Run `foureyes review`."


def in_former_worktree(session: Session) -> str:
    if not Path(session.root).is_dir():
        return ""
    with Project(session.root, session.id) as project:
        workflow = project.store.at(project.seat())
        if workflow is None or is_signed_off(project, workflow, project.workspace.snapshot()):
            return ""
    return f"foureyes: not reviewed: the changes in {one_line(session.root, 200)}, which the agent has left."


def on_other_branches(project: Project, since: float) -> str:
    """An agent that commits on a branch and switches back leaves the files as it found them."""
    workspace, workflow = project.workspace, project.store.at(project.seat())
    if workflow is None:
        return ""
    names = [
        one_line(tip.label, 80)
        for tip in workspace.branches_left_since(since)
        if not _has_passed(project, workflow, tip.tree)
    ]
    if not names:
        return ""
    return f"foureyes: not reviewed: new commits on {', '.join(names)}. See `foureyes review --branch`."


def _has_passed(project: Project, workflow: Workflow, tree: str) -> bool:
    return any(project.store.verdicts.starts(workflow.repository, tree, workflow.policy.block_on))
