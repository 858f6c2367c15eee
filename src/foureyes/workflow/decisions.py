"""What a person or an editing agent can say about a workflow. The interface asks for any confirmation first."""

from typing import Any

from foureyes import config
from foureyes.domain.errors import UsageError
from foureyes.domain.events import Disputed, Extended, FileWaived, Waived
from foureyes.domain.findings import Entry
from foureyes.domain.result import Result, result_of
from foureyes.domain.transitions import find
from foureyes.domain.workflow import Workflow
from foureyes.workflow.prepare import accept
from foureyes.workflow.project import Project


def dispute(project: Project, workflow: Workflow, finding: str, text: str) -> Result:
    """The finding stays open, and the Reviewer rules on the dispute in the next round."""
    return project.result(project.store.record(workflow.id, Disputed(finding.upper(), accept(text, "dispute"))))


def waiver(workflow: Workflow, name: str, reason: str) -> tuple[str, Waived | FileWaived]:
    """The waiver of a finding, a requirement or an unread file, with words for the person who must confirm it."""
    reason, result = accept(reason, "reason"), result_of(workflow)
    if result.tree and (file := next((f for f in result.files if f.path == name and f.reason), None)):
        return f"{name}, which nobody has reviewed ({file.reason})", FileWaived(name, result.tree, reason)
    target = find(workflow, name.upper())
    description = f"{target.place}: {target.title}" if isinstance(target, Entry) else target.text
    return f"{target.id}, {description}", Waived(target.id, reason)


def waive(project: Project, workflow: Workflow, event: Waived | FileWaived) -> Result:
    return project.result(project.store.record(workflow.id, event))


def extend(project: Project, workflow: Workflow) -> Result:
    return project.result(project.store.record(workflow.id, Extended()))


def commands_to_trust(project: Project) -> dict[str, dict[str, Any]]:
    """The commands that the repository's file names, by where that version of the file is."""
    workspace, name = project.workspace, config.REPOSITORY_FILE
    workflow = project.store.at(project.seat())
    try:
        base = workflow.footing if workflow else workspace.base()
    except UsageError:
        base = workspace.head_base()
    at_base = config.commands_in(config.parse(workspace.read(base.tree, [name]).get(name, b""), f"{name} at the base"))
    here = config.commands_in(config.read(workspace.root / name))
    versions = {"at the base": at_base, "in the working tree (in force once it is in the base)": here}
    return {
        where: commands for where, commands in versions.items() if commands and (commands is at_base or here != at_base)
    }


def trust(project: Project, commands: dict[str, Any]) -> None:
    project.store.trust(project.repository, config.trust_digest(commands))
