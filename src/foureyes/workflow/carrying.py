"""Which findings apply to a tree, although the workflow's ledger doesn't have them open."""

from collections.abc import Iterable

from foureyes.domain.events import Revisited
from foureyes.domain.findings import Entry
from foureyes.domain.hunks import lines_of
from foureyes.domain.places import is_there, waiver_holds
from foureyes.domain.workflow import Seat, Workflow
from foureyes.workflow.project import Project
from foureyes.workspace import Workspace


def revisit(project: Project, workflow: Workflow, tree: str) -> Revisited | None:
    known = {entry.fingerprint for entry in workflow.ledger}
    inherited = [e for e in blockers_in(project, workflow.seat, workflow.base.tree, tree) if e.fingerprint not in known]
    reopened = {
        entry.id: "The files are back as they were when it was open."
        for entry in workflow.ledger
        # Unless it was ruled fixed on that very tree, say after a dispute.
        if entry.state == "fixed" and tree in entry.open_in and tree != _closing_tree(workflow, entry)
    }
    waived = [entry for entry in workflow.ledger if entry.state == "waived"]
    sources = read_sources(project.workspace, tree, (path for e in waived for path in (e.file, e.anchor.path)))
    reopened |= {
        e.id: "The code that the waiver covered has changed." for e in waived if not waiver_holds(e, tree, sources)
    }
    return Revisited(tuple(inherited), reopened) if inherited or reopened else None


def blockers_in(project: Project, seat: Seat, base: str, tree: str) -> list[Entry]:
    """The repository's open blockers whose code is in this tree. A host session hears only of its own."""
    candidates = project.store.verdicts.blockers(project.repository)
    candidates = [(origin, entry) for origin, entry in candidates if seat.session in (None, origin.session)]
    if not candidates:
        return []
    workspace = project.workspace
    # Work done in this very folder answers for its findings even after it was pushed or moved to another file.
    ours = [entry for origin, entry in candidates if origin.root == seat.root and _is_work(origin) and _is_work(seat)]
    here = present(workspace, tree, [entry for _, entry in candidates])
    old = present(workspace, base, [entry for entry in here if entry not in ours])
    moved = [entry for entry in ours if entry not in here and entry.anchor.text]
    if moved and base != tree:
        changes = workspace.diff(base, tree)
        added = {c.path: "\n".join(line.text for line in lines_of(c.patch) if line.mark == "+") for c in changes}
        here += [entry for entry in moved if is_there(entry.anchor, tree, added)]
    return [entry for entry in here if entry not in old]


def present(workspace: Workspace, tree: str, entries: list[Entry]) -> list[Entry]:
    """Those whose code is still in its file."""
    sources = read_sources(workspace, tree, (entry.anchor.path for entry in entries))
    return [e for e in entries if is_there(e.anchor, tree, {p: sources[p] for p in [e.anchor.path] if p in sources})]


def read_sources(workspace: Workspace, tree: str, paths: Iterable[str]) -> dict[str, str]:
    wanted = sorted(set(paths))
    return (
        {path: data.decode(errors="replace") for path, data in workspace.read(tree, wanted).items()} if wanted else {}
    )


def _is_work(seat: Seat) -> bool:
    return seat.subject in ("", "staged")


def _closing_tree(workflow: Workflow, entry: Entry) -> str:
    return workflow.rounds[entry.history[-1].round - 1].tree
