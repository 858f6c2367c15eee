"""What a round gives the Reviewer to read, gathered from git."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from foureyes.domain.change import FileChange
from foureyes.domain.requests import ReviewRequest
from foureyes.domain.workflow import Round
from foureyes.workflow.carrying import read_sources
from foureyes.workflow.job import Job
from foureyes.workflow.limits import MAX_CHANGE_BYTES
from foureyes.workflow.rules import rules_for
from foureyes.workspace import ChangeTooLarge, Workspace


class Material(Struct, frozen=True):
    rules: dict[str, str]
    ignored: list[str]
    earlier: Round | None = None  # the round that this one goes on from
    edits: Sequence[FileChange] = ()  # since then
    new_rules: dict[str, str] = {}  # those that only these edits have brought into play


def gather(job: Job, request: ReviewRequest, tree: str, changes: Sequence[FileChange]) -> Material:
    workflow, workspace = job.workflow, job.project.workspace
    rules = rules_for(job, [change.path for change in changes])
    material = Material(rules, workspace.newly_ignored(workflow.base.tree, tree))
    earlier = workflow.last_reading(request.scope)
    if earlier is None or not workspace.has(earlier.tree):
        return material
    if earlier.tree == tree and workflow.round_with(job.key(request, tree)) is None:
        return material  # a new question about the same tree is about all of it
    try:
        edits = workspace.diff(earlier.tree, tree, request.scope, MAX_CHANGE_BYTES)
    except ChangeTooLarge:
        return material  # the whole change is smaller
    told = rules_for(job, [file.path for file in earlier.files]) if len(rules) > 1 else rules
    return replace(material, earlier=earlier, edits=edits, new_rules={k: v for k, v in rules.items() if k not in told})


def with_whole_files(workspace: Workspace, tree: str, changes: Sequence[FileChange]) -> list[FileChange]:
    """For a Reviewer that can read nothing itself."""
    sources = read_sources(workspace, tree, (each.path for each in changes if each.patch and each.kind != "added"))
    if sum(len(source.text) for source in sources.values()) > MAX_CHANGE_BYTES:
        raise ChangeTooLarge(
            "The changed files must be sent whole here, and are too large. Review fewer paths at once."
        )
    whole = {path: f"=== {path}, whole\n{source.text}" for path, source in sources.items()}
    return [replace(change, patch=change.patch + whole.get(change.path, "")) for change in changes]
