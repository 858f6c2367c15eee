"""One round: the Reviewer reads a tree, and its answer goes into the ledger."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from foureyes.codex import TurnFailed
from foureyes.domain.answers import ReviewAnswer
from foureyes.domain.change import FileChange, account_for
from foureyes.domain.events import Reviewed, ThreadDropped
from foureyes.domain.parts import split
from foureyes.domain.requests import ReviewRequest
from foureyes.domain.workflow import Answer, Check, Round
from foureyes.workflow import prompts
from foureyes.workflow.activity import Activity, together
from foureyes.workflow.bases import tree_of
from foureyes.workflow.limits import PART_BYTES
from foureyes.workflow.locating import locate
from foureyes.workflow.material import Material, gather, with_whole_files
from foureyes.workflow.threads import Opened, Reviewer, passing_thread
from foureyes.workflow.turns import ask

BLIND = "Codex's sandbox can't read files here, so the Reviewer was sent the changed files whole, and saw no others."
NEW_THREAD = "The Reviewer's thread was lost, so this round started a new one from the store."


class Reading:
    """`changes` is the whole change, from the base to `tree`, which `folder` holds."""

    def __init__(
        self,
        activity: Activity,
        request: ReviewRequest,
        tree: str,
        folder: Path,
        changes: Sequence[FileChange],
        checks: tuple[Check, ...],
    ) -> None:
        self._activity = activity
        self._job = activity.job
        self._workspace = activity.job.project.workspace
        self._workflow = activity.job.workflow  # as the prompt describes it: a dispute may arrive meanwhile
        self._request = request
        self._tree = tree
        self._folder = folder
        self._changes = changes
        self._checks = checks
        self._key = activity.job.key(request, tree)

    async def conduct(self, reviewer: Reviewer) -> None:
        job, count = self._job, len(self._changes)
        self._activity.say(f"Round {len(self._workflow.rounds) + 1}: {count} changed file{'s' * (count != 1)}")
        opened, material = await together(
            reviewer.opened(self._folder), asyncio.to_thread(gather, job, self._request, self._tree, self._changes)
        )
        reply, answer = await self._consult(opened, material)
        job.record(await asyncio.to_thread(self._event, material, reply, answer))

    async def _consult(self, opened: Opened, material: Material) -> tuple[ReviewAnswer, Answer]:
        thread, deny, can_read = opened
        workflow, briefing = self._workflow, prompts.briefing(self._workflow, material.rules)
        is_delta = bool(material.earlier and material.earlier.thread == thread.id)
        sent = material.edits if is_delta else self._changes
        circumstances = prompts.circumstances(sent, self._checks, material.ignored, self._request.focus)
        if not can_read:
            self._job.notice(BLIND)
            sent = await asyncio.to_thread(with_whole_files, self._workspace, self._tree, sent)
            circumstances = prompts.join(prompts.text("blind"), circumstances)

        diffs, parts = split(sent, PART_BYTES), []
        if len(diffs) > 1:
            parts = await self._read_parts(diffs, prompts.join(briefing, circumstances), deny)
            change = prompts.integration(sent, parts)
        else:
            change = prompts.change("".join(diffs), is_delta)
        news = prompts.project_rules(material.new_rules)
        prompt = prompts.join(news if is_delta else briefing, circumstances, change, prompts.agenda(workflow))
        effort = self._job.settings.effort
        try:
            reply, answer = await ask(
                self._activity, self._key, prompt, ReviewAnswer, effort, lambda: nullcontext(thread)
            )
        except TurnFailed as error:
            if error.kind == "context" and thread.id == workflow.thread:
                self._job.record(ThreadDropped(thread.id, lost=True))
            raise
        return replace(
            reply,
            findings=[finding for each in (*parts, reply) for finding in each.findings],
            test_gaps=list(dict.fromkeys(gap for each in (*parts, reply) for gap in each.test_gaps)),
            complete=all(each.complete for each in (*parts, reply)),
            summary=next((each for each in parts if not each.complete), reply).summary,
        ), answer

    async def _read_parts(self, diffs: list[str], context: str, deny: list[Path]) -> list[ReviewAnswer]:
        activity, settings = self._activity, self._job.settings
        open_thread = partial(passing_thread, activity, "reviewer", settings.model, self._folder, deny)
        # Not the tree: an edit elsewhere doesn't throw away a part's stored answer.
        subject = f"{settings.model} {settings.effort}"
        slots = asyncio.Semaphore(settings.concurrency)

        async def read(number: int, diff: str) -> ReviewAnswer:
            async with slots:
                activity.say(f"Reading part {number} of {len(diffs)}")
                role = prompts.text("part").format(number=number, count=len(diffs))
                prompt = prompts.join(context, role, prompts.fence("diff", diff))
                reply, _ = await ask(activity, subject, prompt, ReviewAnswer, settings.effort, open_thread)
                return reply

        return await together(*(read(number, diff) for number, diff in enumerate(diffs, 1)))

    def _event(self, material: Material, reply: ReviewAnswer, answer: Answer) -> Reviewed:
        workflow, workspace = self._workflow, self._workspace
        raised, places = locate(
            workspace,
            workflow,
            self._tree,
            self._folder,
            reply.findings,
            self._changes,
            material.earlier,
            material.edits,
        )
        round = Round(
            at=time.time(),
            key=self._key,
            base=workflow.base.tree,
            tree=self._tree,
            scope=self._request.scope,
            files=account_for(self._changes),
            checks=self._checks,
            summary=reply.summary.strip(),
            test_gaps=tuple(reply.test_gaps),
            model=answer.model,
            effort=answer.effort,
            notices=(*self._job.notices, *([NEW_THREAD] if workflow.thread_lost else [])),
            thread=answer.thread,
            brief=self._job.brief,
        )
        return Reviewed(
            round=round,
            complete=reply.complete,
            moved=self._has_moved(),
            raised=raised,
            rulings=tuple(reply.rulings),
            coverage=tuple(reply.requirements),
            places=places,
            heard=workflow.disputes,
        )

    def _has_moved(self) -> bool:
        """Whether the files that the Reviewer read, or the subject that was asked about, are no longer this tree."""
        if self._folder == self._workspace.root and self._workspace.snapshot() != self._tree:
            return True
        return bool(self._request.subject) and tree_of(self._workspace, self._request) != self._tree
