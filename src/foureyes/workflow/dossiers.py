"""Gathering what a full report shows."""

from contextlib import suppress

from foureyes.domain.dossier import Dossier
from foureyes.domain.errors import UsageError
from foureyes.domain.result import Result
from foureyes.workflow.limits import MAX_CHANGE_BYTES
from foureyes.workflow.project import Project


def dossier_of(project: Project, result: Result, with_diff: bool) -> Dossier:
    workflow = project.store.get(result.workflow)
    if not with_diff:
        return Dossier(result, workflow.rounds)
    round = workflow.round_with(workflow.outcome.key)
    base, tree, changes = round.base if round else workflow.base.tree, result.tree, None
    # The folder may be gone, and the rest of the report is still worth having.
    with suppress(UsageError):
        project.enter(workflow.id)
        if tree and project.workspace.has(base) and project.workspace.has(tree):
            changes = tuple(project.workspace.diff(base, tree, result.scope, MAX_CHANGE_BYTES))
    return Dossier(result, workflow.rounds, changes)
