"""One read-only turn that makes a plan, or critiques and adopts one."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from foureyes.codex import Thread
from foureyes.domain.answers import PlanAnswer
from foureyes.domain.events import Planned
from foureyes.domain.plan import plan_from
from foureyes.domain.requests import PlanRequest
from foureyes.workflow import prompts
from foureyes.workflow.activity import Activity
from foureyes.workflow.rules import rules_for
from foureyes.workflow.threads import passing_thread, prepared
from foureyes.workflow.turns import ask

BLIND = "Codex's sandbox can't read files here, so the Planner saw none of the code."


async def make_plan(activity: Activity, request: PlanRequest) -> Planned:
    """The caller records it, together with whatever must not be parted from it by a kill."""
    job, settings, root = activity.job, activity.job.settings, activity.job.project.workspace.root
    activity.say("Planning")
    rules = await asyncio.to_thread(rules_for, job, ())

    @asynccontextmanager
    async def planner() -> AsyncIterator[Thread]:
        async with prepared(
            activity, root, partial(passing_thread, activity, "planner", settings.plan_model)
        ) as opened:
            if not opened.can_read:
                job.notice(BLIND)
            yield opened.thread

    prompt = prompts.planning(request.task, request.source, request.replies, rules)
    reply, answer = await ask(activity, settings.plan_model or "", prompt, PlanAnswer, settings.plan_effort, planner)
    plan = plan_from(reply, request.source, request.replies)
    return Planned(request.task, plan, answer.model, answer.effort, tuple(job.notices))
