"""A review, up to the point where it needs the model: stored verdicts, limits, checks and the diff."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from foureyes import config
from foureyes.domain import policy
from foureyes.domain.change import FileChange, account_for
from foureyes.domain.errors import UsageError
from foureyes.domain.events import Recalled, Stopped
from foureyes.domain.requests import ReviewRequest
from foureyes.domain.workflow import Check, Outcome
from foureyes.workflow.activity import Activity
from foureyes.workflow.bases import tree_of
from foureyes.workflow.carrying import present, revisit, round_to_adopt
from foureyes.workflow.checks import run_check
from foureyes.workflow.job import Job
from foureyes.workflow.limits import MAX_CHANGE_BYTES
from foureyes.workflow.reading import Reading
from foureyes.workflow.threads import Reviewer


async def review(activity: Activity, request: ReviewRequest) -> None:
    async with Reviewer(activity) as reviewer:
        if activity.job.tree and activity.job.asks_first and not request.subject:
            reviewer.begin(activity.job.project.workspace.root)  # while git makes the diff
        await _review(activity, request, reviewer)


async def _review(activity: Activity, request: ReviewRequest, reviewer: Reviewer) -> None:
    job, workspace = activity.job, activity.job.project.workspace
    tree, job.tree = job.tree or await asyncio.to_thread(tree_of, workspace, request), None
    changes = await asyncio.to_thread(_changes_to_read, job, request, tree)
    if changes is None:
        return
    async with _folder_holding(job, request, tree) as folder:
        checks = await _run_checks(activity, folder)
        # A formatter or a code generator changes the tree, and what is reviewed must be what was checked.
        if checks and not request.subject and (after := await asyncio.to_thread(workspace.snapshot)) != tree:
            checks = await _run_checks(activity, folder)
            tree = await asyncio.to_thread(workspace.snapshot)
            if tree != after:
                job.notice("The checks change files each time they run. Add what they write to .gitignore.")
            changes = None
        if not all(check.passed for check in checks):
            outcome = Outcome("changes_requested", "check_failed", "A check failed, so the Reviewer was not asked.")
            _stop(job, replace(outcome, checks=checks), tree)
            return
        if changes is None:
            changes = await asyncio.to_thread(_changes_to_read, job, request, tree)
        if changes is not None:
            await Reading(activity, request, tree, folder, changes, checks).conduct(reviewer)


def _changes_to_read(job: Job, request: ReviewRequest, tree: str) -> list[FileChange] | None:
    """The whole change, or None once an outcome that needs no model is on record."""
    workspace, key = job.project.workspace, job.key(request, tree)
    if event := revisit(job.project, job.workflow, tree):
        job.record(event)
    if not request.new and (adopted := round_to_adopt(job.project, job.workflow, key)):
        job.record(adopted)
    workflow = job.workflow
    if not policy.needs_reading(workflow, key):
        job.record(Recalled(key))
        return None
    changes = workspace.diff(workflow.base.tree, tree, request.scope, MAX_CHANGE_BYTES)
    files = account_for(changes)
    _check_settings(job, tree, changes)
    is_readable = any(file.reviewed for file in files)
    # A blocker that was pushed is in the base, and still needs a ruling.
    if not changes and (request.scope or not present(workspace, tree, [e for e in workflow.ledger if e.blocks])):
        _stop(job, Outcome("no_changes"), tree)
    elif outcome := policy.limit_reached(workflow) or (None if is_readable else policy.unread(workflow, files)):
        _stop(job, replace(outcome, files=tuple(replace(file, reviewed=False) for file in files)), tree)
    else:
        return changes
    return None


def _check_settings(job: Job, tree: str, changes: list[FileChange]) -> None:
    """A broken settings file would apply to everyone once it had passed."""
    name = config.REPOSITORY_FILE
    if any(change.path == name for change in changes):
        config.parse(job.project.workspace.read(tree, [name]).get(name, b""), name)
        job.notice(f"The change edits {name}. That takes effect once it is in the base.")


def _stop(job: Job, outcome: Outcome, tree: str) -> None:
    job.record(Stopped(replace(outcome, tree=tree, notices=tuple(job.notices))))


async def _run_checks(activity: Activity, folder: Path) -> tuple[Check, ...]:
    job, checks = activity.job, []
    for command in job.settings.checks:
        activity.say(f"Running the check {command}")
        checks.append(
            await run_check(command, folder, job.settings.check_timeout, job.records, job.project.workspace.redact)
        )
    return tuple(checks)


@asynccontextmanager
async def _folder_holding(job: Job, request: ReviewRequest, tree: str) -> AsyncIterator[Path]:
    workspace = job.project.workspace

    def holds_it() -> bool:
        with suppress(UsageError):  # conflicts in the working tree are no obstacle to reviewing a commit
            return workspace.snapshot() == tree
        return False

    if not request.subject or await asyncio.to_thread(holds_it):
        yield workspace.root
        return
    with ExitStack() as cleanup:
        yield await asyncio.to_thread(cleanup.enter_context, workspace.checkout(tree))
