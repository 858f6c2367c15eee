"""Turning what a user asks for into a job. Nothing here starts Codex or needs an event loop."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from foureyes.domain.errors import UsageError
from foureyes.domain.events import Began, Ended, Stopped
from foureyes.domain.plan import Reply
from foureyes.domain.requests import AnyRequest, PlanRequest, ReviewRequest, RunRequest
from foureyes.domain.result import Result, result_of
from foureyes.domain.text import well_formed
from foureyes.domain.transitions import WorkflowCancelled
from foureyes.domain.workflow import Outcome, Workflow
from foureyes.workflow.bases import refuse_empty_names, tree_of
from foureyes.workflow.carrying import revisit
from foureyes.workflow.job import Job
from foureyes.workflow.limits import MAX_CHANGE_BYTES, MAX_TEXT_BYTES
from foureyes.workflow.project import Project
from foureyes.workflow.seats import current_workflow, guard_requirements


def prepare_review(
    project: Project,
    paths: Sequence[str] = (),
    *,
    base: str | None = None,
    staged: bool = False,
    commit: str | None = None,
    branch: str | None = None,
    focus: str = "",
    checks: Sequence[str] = (),
    model: str | None = None,
    effort: str | None = None,
    new: bool = False,
) -> Job:
    if sum(map(bool, (staged, commit, base or branch))) > 1:
        raise UsageError("Choose one of --base, --staged, --commit and --branch. Only --base and --branch go together.")
    refuse_empty_names(base, commit, branch)
    workspace = project.workspace
    request = ReviewRequest(
        scope=tuple(sorted(workspace.scope(paths, project.path))),
        base=base and well_formed(base),
        staged=staged,
        commit=commit and workspace.commit(commit).commit,
        branch=branch and well_formed(branch),
        focus=accept(focus, "focus", required=False),
        checks=tuple(accept(check, "check") for check in checks),
        model=model and well_formed(model),
        effort=effort and well_formed(effort),
        new=new,
    )
    tree = tree_of(workspace, request)
    return _job(project, current_workflow(project, request, tree), request, tree)


def prepare_plan(
    project: Project, task: str = "", *, source: str | None = None, model: str | None = None, effort: str | None = None
) -> Job:
    request = PlanRequest(
        task=accept(task, "task", required=source is None),
        source=None if source is None else accept(source, "plan"),
        model=model and well_formed(model),
        effort=effort and well_formed(effort),
    )
    workflow = current_workflow(project, ReviewRequest())
    guard_requirements(project, workflow)
    return _job(project, workflow, request)


def prepare_answer(project: Project, text: str, id: str | None = None) -> Job:
    workflow = _unless_cancelled(project.enter(id))
    questions, plan, job = open_questions(workflow), workflow.plan, workflow.unfinished
    assert plan
    request = job if isinstance(job, PlanRequest | RunRequest) else PlanRequest(task=workflow.task, source=plan.source)
    replies = (*plan.replies, Reply(questions, accept(text, "answer")))
    return Job(project, workflow, replace(request, replies=replies))


def open_questions(workflow: Workflow) -> tuple[str, ...]:
    if workflow.plan is None or not workflow.plan.questions:
        raise UsageError(f"The Planner has no open question in workflow {workflow.id}. See `foureyes status`.")
    return workflow.plan.questions


def prepare_run(project: Project, request: RunRequest, worktree: bool = False) -> Job:
    """With `worktree`, the project moves to a new branch in a new git worktree, beside this one."""
    from foureyes.executors import check_executor

    workspace = project.workspace
    settings = project.settings(workspace.head_base()).settings
    executor = request.executor or settings.executor
    if not executor:
        raise UsageError("Say who edits the code: --executor dsh, claude, codex, acp:COMMAND or cmd:COMMAND.")
    check_executor(executor, codex=settings.codex)
    checks = tuple(accept(check, "check") for check in request.checks)
    request = replace(request, task=accept(request.task, "task"), executor=well_formed(executor), checks=checks)
    if worktree:
        name = _worktree_name(request.task)
        folder = workspace.root.with_name(f"{workspace.root.name}-{name}")
        workspace.add_worktree(folder, f"foureyes/{name}")
        project.move(folder)
    # A run is its own editing session, whichever session's shell it was started from.
    project.session = None
    review = ReviewRequest(base=workspace.head if worktree else None, new=True)
    return _job(project, current_workflow(project, review), request)


def prepare_resume(project: Project, id: str | None = None, approve: bool = False) -> Job:
    """The workflow's last job again. Whatever that had stored is not paid for twice."""
    workflow = _unless_cancelled(project.enter(id))
    request = workflow.unfinished or ReviewRequest()
    if isinstance(request, RunRequest) and approve:
        request = replace(request, approved=True)
    if workflow.seat.branch and workflow.seat.branch != project.workspace.branch:
        raise UsageError(f"Workflow {workflow.id} belongs to the branch {workflow.seat.branch}. Switch to it first.")
    return Job(project, workflow, request)


def stored_result(job: Job) -> Result | None:
    """The job's result, if it is known without running anything."""
    w, request = job.workflow, job.request
    if w.phase != "idle":
        return None
    if isinstance(request, PlanRequest):
        return result_of(w) if request == w.job and w.outcome.is_plan else None
    if isinstance(request, RunRequest) or job.tree is None:
        return None
    if request.scope and not job.project.workspace.diff(w.base.tree, job.tree, request.scope, MAX_CHANGE_BYTES):
        # Not recorded: it says nothing of the rest of the change.
        return replace(result_of(w, Outcome("no_changes", tree=job.tree)), scope=request.scope)
    if revisit(job.project, w, job.tree):
        return None
    if job.tree == w.base.tree and not any(entry.blocks for entry in w.ledger):
        return _no_changes(job)
    is_verdict = w.outcome.key == job.key(request, job.tree) and w.outcome.status != "not_reviewed"
    return result_of(w) if is_verdict and not w.disputes else None


def accept(text: str, name: str, required: bool = True) -> str:
    """Text from a user, the same however it was saved."""
    if len(text) > MAX_TEXT_BYTES or len(text.encode(errors="replace")) > MAX_TEXT_BYTES:
        raise UsageError(
            f"The {name} is longer than {MAX_TEXT_BYTES // 1000} KB. Put the details in a file, and name it."
        )
    text = "\n".join(well_formed(text).removeprefix("\ufeff").splitlines()).strip()
    if required and not text:
        raise UsageError(f"The {name} is empty. Give it some text.")
    return text


def _job(project: Project, workflow: Workflow, request: AnyRequest, tree: str | None = None) -> Job:
    project.store.make_latest(workflow, project.workspace.branch)
    return Job(project, workflow, request, tree)


def _no_changes(job: Job) -> Result | None:
    outcome = Outcome("no_changes", tree=job.tree)
    if (job.workflow.outcome.status, job.workflow.outcome.tree) != (outcome.status, outcome.tree):
        with job.project.store.lock(job.workflow.id) as lock:
            if not lock.acquire():
                return None
            job.record(Began(job.request), Stopped(outcome), Ended())
    return result_of(job.workflow)


def _unless_cancelled(workflow: Workflow) -> Workflow:
    if workflow.phase == "cancelled":
        raise WorkflowCancelled(workflow.id)
    return workflow


def _worktree_name(task: str) -> str:
    from secrets import token_hex

    return "-".join([*re.findall(r"[a-z0-9]{1,12}", task.lower())[:4], token_hex(2)])
