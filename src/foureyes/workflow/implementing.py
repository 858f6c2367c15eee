"""`run`: plan, get approval, then let an editing agent and the Reviewer take turns until a pass or a limit."""

import re
from contextlib import suppress

from msgspec.structs import replace

from foureyes.domain.errors import UsageError
from foureyes.domain.events import Advanced, Disputed, Stopped
from foureyes.domain.requests import PlanRequest, ReviewRequest, RunRequest
from foureyes.domain.workflow import Outcome, Workflow
from foureyes.executors import Executor, open_executor
from foureyes.workflow import prompts
from foureyes.workflow.activity import Activity
from foureyes.workflow.job import Job
from foureyes.workflow.planning import make_plan
from foureyes.workflow.reviewing import review

DISPUTE = re.compile(r"^\W*DISPUTE\W+([FR]\d+)[*`]*:[*`]*[ \t]*(\S.*)$", re.MULTILINE)
MAX_REPEATS = 2  # attempts that leave a tree which an earlier attempt left


async def implement(activity: Activity, request: RunRequest) -> None:
    job = activity.job
    if job.workflow.run.step == "plan":
        planned = await make_plan(activity, PlanRequest(task=request.task, replies=request.replies))
        if planned.plan.questions:
            job.record(planned)
            return
        job.record(planned, Advanced(replace(job.workflow.run, step="approve")))
    if job.workflow.run.step == "approve":
        if not request.approved:
            job.record(
                Stopped(Outcome("needs_input", "approval", "The plan needs approval before any file is edited."))
            )
            return
        job.record(Advanced(replace(job.workflow.run, step="edit")))

    if job.workflow.run.step == "done":
        await review(activity, ReviewRequest())
        return
    # Resuming at a review may not need the agent.
    if job.workflow.run.step == "review" and not await _review(activity):
        return
    async with open_executor(
        request.executor,
        job.project.workspace.root,
        job.workflow.run.session,
        activity.ask_permission,
        activity.say,
        job.records,
        codex=job.settings.codex,
    ) as agent:
        await _edit(activity, agent)
        while await _review(activity):
            await _edit(activity, agent)


async def _edit(activity: Activity, agent: Executor) -> None:
    job, run = activity.job, activity.job.workflow.run
    activity.say(f"The editing agent is {'fixing' if run.feedback else 'implementing'} the change", lasting=True)
    briefing = "" if agent.remembers and run.feedback else prompts.briefing(job.workflow, {})
    prompt = prompts.join(prompts.text("fix" if run.feedback else "implement"), briefing, run.feedback)
    reply = await agent.send(prompt, timeout=job.settings.edit_timeout)
    for id, text in DISPUTE.findall(reply.text):
        with suppress(UsageError):  # it named something that isn't open
            job.record(Disputed(id, text.strip()))
    for action in reply.denied:
        activity.say(f"Refused to the editing agent: {action}", lasting=True)
    denied = tuple(dict.fromkeys((*run.denied, *reply.denied)))
    job.record(Advanced(replace(job.workflow.run, step="review", session=reply.session, denied=denied)))


async def _review(activity: Activity) -> bool:
    """Review what the agent left, and return whether it has more to do."""
    job = activity.job
    refusals = (f"Refused to the editing agent: {action}" for action in job.workflow.run.denied)
    job.notice(*refusals)
    await review(activity, ReviewRequest())
    workflow, outcome = job.workflow, job.workflow.outcome
    if outcome.status not in ("changes_requested", "no_changes") or outcome.tree is None:
        return False
    trees = (*workflow.run.trees, outcome.tree)
    if _is_stuck(job, trees):
        message = f"The editing agent is making no progress after {len(trees)} attempts."
        job.record(
            Stopped(
                replace(
                    outcome, status="needs_decision", reason="no_progress", message=message, notices=tuple(job.notices)
                )
            )
        )
        return False
    activity.say(_verdict_in_brief(workflow), lasting=True)
    job.record(Advanced(replace(workflow.run, step="edit", trees=trees, feedback=prompts.feedback(workflow))))
    return True


def _is_stuck(job: Job, trees: tuple[str, ...]) -> bool:
    """Failed checks and stored verdicts use up no round, so attempts have a limit of their own."""
    return len(trees) - len(set(trees)) >= MAX_REPEATS or len(trees) >= 2 * job.workflow.policy.max_rounds


def _verdict_in_brief(workflow: Workflow) -> str:
    blockers = [each.id for each in workflow.blockers]
    if workflow.outcome.status == "no_changes":
        return "The editing agent changed nothing"
    return workflow.outcome.message or f"Round {len(workflow.rounds)} asks for changes: {', '.join(blockers)}"
