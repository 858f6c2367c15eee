"""Checking the places that the Reviewer names against the tree."""

import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path

from foureyes.domain.answers import Reported
from foureyes.domain.change import FileChange
from foureyes.domain.events import Place
from foureyes.domain.findings import Entry
from foureyes.domain.hunks import Hunks
from foureyes.domain.places import Source, anchors_for, excerpt_of, line_now
from foureyes.domain.policy import is_late, is_settled
from foureyes.domain.text import digest
from foureyes.domain.workflow import Round, Workflow
from foureyes.workflow.carrying import read_sources
from foureyes.workspace import Workspace


def locate(
    workspace: Workspace,
    workflow: Workflow,
    tree: str,
    folder: Path,
    reported: Sequence[Reported],
    changes: Sequence[FileChange],
    earlier: Round | None,
    edits: Sequence[FileChange],
) -> tuple[tuple[Entry, ...], dict[str, Place]]:
    """The new findings, without ids, and the present places of the open ones. `edits` came after `earlier`."""
    base, changed = workflow.base.tree, {change.path for change in changes}
    renamed = {change.old_path: change.path for change in (*changes, *edits) if change.old_path}
    still_open = {entry: renamed.get(entry.file, entry.file) for entry in workflow.ledger if entry.state == "open"}
    named = {finding: _path(finding.file, folder, changed) for finding in reported}
    sources = read_sources(workspace, tree, (*still_open.values(), *named.values()))
    hunks, edited = list(map(Hunks, changes)), {change.path: Hunks(change) for change in edits}

    def entry_for(finding: Reported, file: str) -> Entry:
        line = finding.line or None
        excerpt = excerpt_of(sources.get(file), line)
        settled = bool(line and excerpt and is_settled(file, line, earlier, edited))
        anchors = anchors_for(file, line, base, hunks)
        return Entry(
            id="",
            severity=finding.severity,
            blocking=False,  # until the ledger weighs it
            late=is_late(finding, settled),
            file=file,
            line=line,
            title=finding.title.strip(),
            body=finding.body.strip(),
            located=_exists(file, line, sources, changed),
            excerpt=excerpt,
            fingerprint=digest(file, line, finding.title, finding.body, anchors),
            anchors=anchors,
        )

    def place_of(entry: Entry, file: str) -> Place:
        if file not in sources or not entry.located:
            return Place(entry.file, entry.line, entry.excerpt, anchors_for(file, entry.line, base, hunks))
        line = line_now(entry, sources[file])
        return Place(file, line, excerpt_of(sources[file], line), anchors_for(file, line, base, hunks))

    raised = {entry.fingerprint: entry for entry in (entry_for(finding, file) for finding, file in named.items())}
    # With no diff there is nothing to tie a finding to but what it had.
    places = {entry.id: place_of(entry, file) for entry, file in still_open.items()} if changes else {}
    return tuple(raised.values()), places


def _exists(file: str, line: int | None, sources: Mapping[str, Source], changed: set[str]) -> bool:
    if file not in sources:
        return file in changed  # deleted, or withheld
    return line is None or excerpt_of(sources[file], line) is not None


def _path(named: str, folder: Path, changed: set[str]) -> str:
    """Models also write absolute paths, and the prefixes of a diff."""
    if named in changed:
        return named
    path = posixpath.normpath(named.strip().replace("\\", "/")).removeprefix(f"{folder.as_posix()}/")
    return path[2:] if path.startswith(("a/", "b/")) and path[2:] in changed else path
