"""Handing a plan to a live session, and getting the verdict on what it makes of it."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from foureyes.domain.errors import UsageError
from foureyes.domain.progress import Progress, Watcher, unwatched
from foureyes.domain.result import Result, result_of
from foureyes.domain.text import well_formed
from foureyes.domain.workflow import Seat
from foureyes.hosts.sessions import is_live, live_sessions
from foureyes.store.sessions import Dispatch, Dispatches, Session, Sessions
from foureyes.workflow.project import Project

PREFIX = "plan-"  # no workflow's id starts like this
POLL_SECONDS = 0.1
TASK = "Implement the plan."
ORDER = (
    "The user sent this plan with `foureyes dispatch`. Implement it now, without calling `plan`. "
    "Codex will review the work against it."
)


def send(project: Project, plan: str, to: str | None, senders: Collection[str]) -> Dispatch:
    """To the session whose id starts with `to`, or else to the one in this folder that isn't the sender."""
    from foureyes.workflow.prepare import accept

    plan, live = accept(plan, "plan"), live_sessions(project.store)
    if to is None:
        where, found = f"in {project.root}", [s for s in live if s.root == project.root and s.id not in senders]
    else:
        where = f"with an id like {to!r}"
        found = [s for s in live if s.id == to] or [s for s in live if to and s.id.startswith(to)]
    if not found:
        raise UsageError(f"There is no live session {where}. See `foureyes sessions --all`, and `foureyes install`.")
    if len(found) > 1:
        names = ", ".join(f"{each.id} ({each.host})" for each in found)
        raise UsageError(f"There is more than one live session {where}: {names}. Choose one with --to.")
    dispatch = Dispatch(PREFIX + os.urandom(4).hex(), found[0].id, found[0].root, plan)
    Dispatches(project.store.database).add(dispatch)
    return dispatch


def deliver(project: Project, session: Session) -> str:
    """The plans that wait for this session, as an order to its agent. Only one caller ever gets a plan.

    They become the plan of its workflow, so nothing is delivered while a job runs there.
    """
    dispatches = Dispatches(project.store.database)
    if all(each.tree for each in dispatches.open_for(session.id)):
        return ""
    from foureyes.domain.events import Began, Ended, Planned
    from foureyes.domain.plan import Plan
    from foureyes.domain.requests import ReviewRequest
    from foureyes.workflow.seats import current_workflow

    project.move(Path(session.root))
    if (workflow := project.store.at(project.seat())) and project.store.is_running(workflow):
        return ""
    tree = project.workspace.snapshot()
    workflow = current_workflow(project, ReviewRequest())
    with project.store.lock(workflow.id) as lock:
        if not lock.acquire():
            return ""
        # An earlier plan may have passed through a tool, and this one is about to replace that result.
        wanted = unsettled(project, session.id)
        if all(each.tree for each in wanted):
            return ""
        plan = Plan(summary=TASK, source="\n\n".join(each.plan for each in wanted))
        project.store.record(workflow.id, Began(ReviewRequest()), Planned(TASK, plan), Ended())
        claimed = dispatches.claim([each.id for each in wanted], session.root, tree)
    return "\n\n".join((ORDER, *(each.plan for each in claimed))) if claimed else ""


def unsettled(project: Project, session: str) -> list[Dispatch]:
    """The session's plans that have no verdict, once those that can have one have been given it."""
    dispatches = Dispatches(project.store.database).open_for(session)
    return [each for each in dispatches if standing(project, each).status == "running"]


def settle(project: Project, dispatch: Dispatch, result: Result) -> Result:
    """Make this the verdict. A pass counts only if the Reviewer had the plan."""
    if result.status == "passed" and dispatch.plan not in ((result.plan and result.plan.source) or ""):
        message = "The work passed, but not against this plan, which the agent had cancelled or replaced."
        result = replace(result, status="not_reviewed", reason="plan_dropped", message=message)
    Dispatches(project.store.database).settle(dispatch.id, result)
    return result


def awaited(project: Project, id: str | None) -> Dispatch | None:
    """The dispatch with this id. With none, the newest that another session here is still working on."""
    dispatches = Dispatches(project.store.database)
    if id is None:
        ours = project.store.at(project.seat())
        if project.session or (ours and project.store.is_running(ours)):
            return None
        newest_first = reversed(dispatches.open_in(project.root))
        return next((each for each in newest_first if standing(project, each).status == "running"), None)
    if not id.startswith(PREFIX):
        return None
    if dispatch := dispatches.get(well_formed(id)):
        return dispatch
    raise UsageError(f"No plan was dispatched as {id!r}. Give the whole id that `foureyes dispatch` printed.")


def standing(project: Project, dispatch: Dispatch) -> Result:
    """The verdict on the work that followed the plan, or `running` while there is none.

    That is a pass, or whatever the gate let the agent stop with, or `not_reviewed` if the session ended first.
    """
    store = project.store
    # In this order, since a session stores its verdict before it ends.
    has_ended = not is_live(Sessions(store.database).get(dispatch.session))
    dispatch = Dispatches(store.database).get(dispatch.id) or dispatch
    if dispatch.verdict:
        return dispatch.verdict
    workflow = store.at(Seat(dispatch.root, session=dispatch.session))
    result = result_of(workflow) if workflow and dispatch.tree else None
    if not (result and result.status == "passed" and not result.scope and result.tree != dispatch.tree):
        base = (workflow.base.commit or workflow.base.tree) if workflow else ""
        if not has_ended:
            return Result(workflow=dispatch.id, status="running", base=base)
        message = f"The session ended before {'its work had passed' if dispatch.tree else 'it got the plan'}."
        id = workflow.id if workflow else dispatch.id
        result = Result(workflow=id, status="not_reviewed", reason="session_ended", message=message, base=base)
    return settle(project, dispatch, result)


async def wait(
    project: Project, dispatch: Dispatch, timeout: float | None = None, watch: Watcher = unwatched
) -> Result:
    import asyncio

    watch(Progress(f"Waiting for session {dispatch.session} to implement the plan"))
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            while standing(project, dispatch).status == "running":
                await asyncio.sleep(POLL_SECONDS)
    return standing(project, dispatch)
