"""What applies to a tree beyond the workflow's own ledger as it stands: findings, lapsed waivers, others' rounds."""

from collections.abc import Iterable

from msgspec.structs import replace

from foureyes.domain.events import Adopted, Revisited
from foureyes.domain.findings import Entry
from foureyes.domain.hunks import lines_of
from foureyes.domain.ledger import as_of
from foureyes.domain.places import Source, is_there, moved_into, waiver_holds
from foureyes.domain.text import digest
from foureyes.domain.workflow import Seat, Workflow
from foureyes.workflow.project import Project
from foureyes.workspace import Workspace


def revisit(project: Project, workflow: Workflow, tree: str) -> Revisited | None:
    workspace, known = project.workspace, {entry.fingerprint for entry in workflow.ledger}
    inherited = [entry for entry in _findings_in(project, workflow, tree) if entry.fingerprint not in known]
    waived = [entry for entry in (*workflow.ledger, *inherited) if entry.state == "waived"]
    sources = read_sources(workspace, tree, (*(entry.file for entry in waived), *_anchored_paths(waived)))
    lapsed = [entry for entry in waived if not waiver_holds(entry, tree, sources)]

    reopened = {e.id: "The code that the waiver covered has changed." for e in workflow.ledger if e in lapsed}
    back = (e for e in workflow.ledger if e.state == "fixed" and tree in e.open_in)
    reopened |= {e.id: "The files are back as they were when it was open." for e in back}
    changed = [
        path
        for path, then in workflow.waived_files.items()
        if then != tree and (not workspace.has(then) or workspace.diff(then, tree, [path]))
    ]
    if not (inherited or reopened or changed):
        return None
    return Revisited(tuple(replace(e, state="open") if e in lapsed else e for e in inherited), reopened, tuple(changed))


def round_to_adopt(project: Project, workflow: Workflow, key: str) -> Adopted | None:
    """The same question may have been answered already, say of the working tree, and now be asked of the index."""
    if workflow.seat.session or workflow.thread or workflow.round_with(key):
        return None
    other = project.store.with_round(workflow.repository, key)
    if other and other.policy.block_on == workflow.policy.block_on and (round := other.round_with(key)):
        return Adopted(round, as_of(round.tree, other.ledger))
    return None


def present(workspace: Workspace, tree: str, entries: list[Entry]) -> list[Entry]:
    """Those whose code is still in its file."""
    sources = read_sources(workspace, tree, _anchored_paths(entries))
    return [entry for entry in entries if is_there(entry, tree, sources)]


def read_sources(workspace: Workspace, tree: str, paths: Iterable[str]) -> dict[str, Source]:
    files = workspace.read(tree, wanted) if (wanted := sorted(set(paths))) else {}
    return {path: Source(data.decode(errors="replace")) for path, data in files.items()}


def _findings_in(project: Project, workflow: Workflow, tree: str) -> list[Entry]:
    """What any round left open in this very tree, and the open blockers whose code is in it.

    A host session hears only of its own.
    """
    workspace, seat, base = project.workspace, workflow.seat, workflow.base.tree
    known = project.store.verdicts.findings(workflow.repository, tree)
    known = [(origin, entry) for origin, entry in known if seat.session in (None, origin.session)]
    exact = as_of(tree, (entry for _, entry in known)) if tree != base else ()
    blockers = [entry for _, entry in known if entry.blocks and entry not in exact]
    # Work done in this very folder answers for its findings even after it was pushed or moved to another file.
    ours = {entry for origin, entry in known if origin.root == seat.root and _is_work(origin) and _is_work(seat)}
    here = present(workspace, tree, blockers)
    old = present(workspace, base, [entry for entry in here if entry not in ours])
    missing = [entry for entry in blockers if entry in ours and entry not in here]
    if missing and base != tree:
        here += _moved(project, workflow, tree, missing)
    return [*exact, *(entry for entry in here if entry not in old)]


def _moved(project: Project, workflow: Workflow, tree: str, entries: list[Entry]) -> list[Entry]:
    """Those whose code the change adds elsewhere. An abandoned blocker would have every command read the diff again."""
    verdicts, seat, base = project.store.verdicts, workflow.seat, workflow.base.tree
    question = digest(base, tree, [entry.anchors for entry in entries])
    if verdicts.was_searched_in_vain(seat, question):
        return []
    lines = (line for change in project.workspace.diff(base, tree) for line in lines_of(change.patch))
    if not (found := moved_into("\n".join(line.text for line in lines if line.mark == "+"), entries)):
        verdicts.note_vain_search(seat, question)
    return found


def _anchored_paths(entries: Iterable[Entry]) -> list[str]:
    return [anchor.path for entry in entries for anchor in entry.anchors]


def _is_work(seat: Seat) -> bool:
    return seat.subject in ("", "staged")
