"""Work that the gate will never review, because it isn't where the session looks. The user is told of it."""

from pathlib import Path

from foureyes.domain.text import one_line
from foureyes.domain.workflow import Workflow
from foureyes.hosts.gate import is_signed_off
from foureyes.store.sessions import Session
from foureyes.workflow.project import Project


def before_session(project: Project, workflow: Workflow) -> str:
    """For a conversation that goes on under a new id, as after `/clear`, and takes its own edits for the base."""
    starts = project.store.verdicts.starts(workflow.repository, workflow.base.tree, workflow.policy.block_on)
    if workflow.fork is None or any(starts):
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
