"""The stop gate: an agent that has changed files may stop once they have passed.

It runs at the end of every turn, so what an unchanged tree doesn't need is imported on use.
"""

from typing import NamedTuple

from msgspec.structs import replace

from foureyes.domain.result import Result
from foureyes.domain.text import digest
from foureyes.domain.workflow import Workflow
from foureyes.hosts import dispatching
from foureyes.hosts.payload import Payload
from foureyes.store.sessions import GateState, Session, Sessions
from foureyes.workflow.project import Project

MAX_BLOCKS = 6  # in a row. Claude Code ignores the ninth without a word, and dsh has no limit.
MAX_REPEATS = 2  # blocks for the very same work


class Ruling(NamedTuple):
    order: str = ""  # for the agent, which then goes on
    warning: str = ""  # for the user


def is_signed_off(project: Project, workflow: Workflow, tree: str) -> bool:
    """Passes from any workflow count, if they lead here from the session's base or from the commit behind it."""
    if any(each.blocks for each in workflow.ledger) or any(r.state == "unmet" for r in workflow.requirements):
        return (workflow.outcome.status, workflow.outcome.tree) == ("no_changes", tree)
    starts = project.store.verdicts.starts(workflow.repository, tree, workflow.policy.block_on)
    bases = (workflow.base.tree, workflow.footing.tree)
    return tree == workflow.base.tree or any(start.tree in bases for start in starts)


class Gate:
    def __init__(self, project: Project, session: Session, payload: Payload) -> None:
        self._project = project
        self._session = session
        self._payload = payload
        self._state = session.gate
        # Read before the files are, so that no plan gets the verdict on work from before its delivery.
        delivered = [each for each in dispatching.unsettled(project, session.id) if each.tree]
        self._tree = project.workspace.snapshot()
        self._worked_on = [each for each in delivered if each.tree != self._tree]

    def rule(self) -> Ruling:
        ruling = self._judge()
        if not ruling.order:
            has_room = len(self._state.blocks) < MAX_BLOCKS
            order = dispatching.deliver(self._project, self._session) if has_room else ""
            self._state = replace(self._state, blocks=(*self._state.blocks, digest(order)) if order else ())
            ruling = ruling._replace(order=order)
        if self._state != self._session.gate:
            Sessions(self._project.store.database).remember(self._session.id, self._state)
        return ruling

    def _judge(self) -> Ruling:
        workflow = self._workflow()
        if workflow and not self._worked_on and is_signed_off(self._project, workflow, self._tree):
            return Ruling()
        if self._state.conceded == self._work():
            return Ruling(warning=self._state.warning)

        from foureyes.hosts import replies

        result = self._review()
        self._tree = result.tree or self._tree  # a check may have rewritten files
        if result.status == "changes_requested" and not self._has_had_enough():
            self._state = GateState((*self._state.blocks, self._work()), self._payload.turn)
            return Ruling(order=replies.order_to_fix(result))
        for dispatch in self._worked_on:
            dispatching.settle(self._project, dispatch, result)
        if result.status in ("passed", "no_changes"):
            return Ruling(warning=replies.caveats(result))
        self._state = replace(self._state, conceded=self._work(), warning=replies.warning(result))
        return Ruling(warning=self._state.warning)

    def _review(self) -> Result:
        from foureyes.workflow.prepare import prepare_review, stored_result

        job = prepare_review(self._project)
        if result := stored_result(job):
            return result
        job.launch_codex()
        from foureyes.hosts.reviewing import review_for

        return review_for(self._session, job)

    def _workflow(self) -> Workflow | None:
        return self._project.store.at(self._project.seat())

    def _work(self) -> str:
        """A digest that changes when the agent edits or disputes, or the Reviewer has read something."""
        workflow = self._workflow()
        return digest(self._tree, workflow and (len(workflow.rounds), workflow.disputes))

    def _has_had_enough(self) -> bool:
        """Failed checks and stored verdicts use up no round, so the gate has limits of its own."""
        blocks, work = self._state.blocks, self._work()
        # The user broke off the turn that was blocked, and this one has changed nothing.
        is_new_turn = not self._payload.stop_hook_active and self._payload.turn != self._state.turn
        return len(blocks) >= MAX_BLOCKS or blocks.count(work) >= MAX_REPEATS or (is_new_turn and work in blocks[-1:])
