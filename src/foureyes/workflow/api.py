"""`foureyes.review()` and `foureyes.plan()`."""

import asyncio
import os
from collections.abc import Sequence

from foureyes.domain.progress import Watcher, unwatched
from foureyes.domain.result import Result
from foureyes.workflow.job import Job
from foureyes.workflow.prepare import prepare_answer, prepare_plan, prepare_review, stored_result
from foureyes.workflow.project import Project

StrPath = str | os.PathLike[str]


async def review(
    path: StrPath = ".",
    *,
    paths: Sequence[str] = (),
    base: str | None = None,
    staged: bool = False,
    commit: str | None = None,
    branch: str | None = None,
    focus: str = "",
    checks: Sequence[str] = (),
    model: str | None = None,
    effort: str | None = None,
    new: bool = False,
    on_progress: Watcher = unwatched,
) -> Result:
    """Review the change in the repository at `path`. The options are those of `foureyes review`.

    When Codex can't review, the result says `not_reviewed` and why. Wrong usage raises `UsageError`.
    """
    if isinstance(paths, str) or isinstance(checks, str):
        raise TypeError("`paths` and `checks` take a list of strings, not one string")
    with Project(path) as project:
        job = await asyncio.to_thread(
            prepare_review,
            project,
            paths,
            base=base,
            staged=staged,
            commit=commit,
            branch=branch,
            focus=focus,
            checks=checks,
            model=model,
            effort=effort,
            new=new,
        )
        return await _result(job, on_progress)


async def plan(
    task: str,
    path: StrPath = ".",
    *,
    source: str | None = None,
    model: str | None = None,
    effort: str | None = None,
    on_progress: Watcher = unwatched,
) -> Result:
    """Plan a task, or critique and adopt the plan in `source`. Later reviews at `path` hold the change to it."""
    with Project(path) as project:
        job = await asyncio.to_thread(prepare_plan, project, task, source=source, model=model, effort=effort)
        return await _result(job, on_progress)


async def answer(text: str, path: StrPath = ".", *, on_progress: Watcher = unwatched) -> Result:
    """Answer the questions of a plan whose status is `needs_input`."""
    with Project(path) as project:
        return await _result(await asyncio.to_thread(prepare_answer, project, text), on_progress)


async def _result(job: Job, watch: Watcher) -> Result:
    if result := await asyncio.to_thread(stored_result, job):
        return result
    job.launch_codex()
    from foureyes.workflow.runner import run

    return await run(job, watch)
