"""What we need to know of the user's index. It is read once for each version of it."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from foureyes.domain.errors import UsageError
from foureyes.workspace import names
from foureyes.workspace.entries import GITLINK, Entry, parse_listing
from foureyes.workspace.git import Git, terminated
from foureyes.workspace.repository import Repository
from foureyes.workspace.storage import Memo, name_for
from foureyes.workspace.text import as_text


class IndexFacts(msgspec.Struct):
    version: bytes
    has_attributes: bool
    # Those whose name suggests a credential.
    suspects: dict[bytes, Entry]
    conflicts: set[bytes] = set()
    # git doesn't compare these three kinds with the working tree, so we have to.
    gitlinks: dict[bytes, Entry] = {}
    assumed_unchanged: dict[bytes, Entry] = {}
    # By folder, so that one look rules out a folder that a sparse checkout leaves out.
    skipped: dict[bytes, dict[bytes, Entry]] = {}

    def refuse_conflicts(self) -> None:
        if paths := sorted(map(as_text, self.conflicts)):
            named = ", ".join(paths[:5]) + (" and more" if len(paths) > 5 else "")
            raise UsageError(f"There are unresolved merge conflicts in {named}. Resolve them and git add the files.")


class IndexMemo(Memo):
    facts: IndexFacts


def index_facts(repository: Repository) -> IndexFacts:
    """Of the index as it is now. The caller holds the storage's lock: Windows can't replace a memo that is open."""
    version, memo = index_version(repository.index), repository.storage.recall(name_for(repository.root), IndexMemo)
    return memo.facts if memo and memo.facts.version == version else read_index(repository.own_git, version)


def index_version(index: Path) -> bytes:
    try:
        with index.open("rb") as file:
            status = os.fstat(file.fileno())
            file.seek(max(status.st_size - 32, 0))  # It ends in a checksum, unless index.skipHash is set.
            return b"%d %d %d %s" % (status.st_ino, status.st_size, status.st_mtime_ns, file.read())
    except FileNotFoundError:
        return b"none"


def read_index(git: Git, version: bytes) -> IndexFacts:
    listing = b"\0" + git("ls-files", "-z", "-v", "--stage")
    hinted = parse_listing(terminated(row[2:] for row in _containing(listing, [*names.CREDENTIAL_HINTS, b".pem"])))
    suspects = {path: e for path, e in hinted.items() if names.is_credential(path) or b".pem" in path.lower()}
    facts = IndexFacts(version, b".gitattributes\0" in listing, suspects)
    for tag, mode, oid, stage, path in re.findall(rb"\0(?!H 1[02])(\w) (\d+) (\w+) (\d)\t([^\0]+)", listing):
        entry = Entry(mode.decode(), oid.decode())
        if stage != b"0":
            facts.conflicts.add(path)
        elif entry.mode == GITLINK:
            facts.gitlinks[path] = entry
        elif tag in b"Ss":
            facts.skipped.setdefault(os.path.dirname(path), {})[path] = entry
        else:
            facts.assumed_unchanged[path] = entry
    return facts


def _containing(listing: bytes, hints: Iterable[bytes]) -> Iterator[bytes]:
    """The rows between NULs that hold one of the hints. Far quicker than looking at each."""
    lowered = listing.lower()
    for hint in hints:
        position = 0
        while (position := lowered.find(hint, position)) >= 0:
            start, position = listing.rindex(b"\0", 0, position) + 1, listing.index(b"\0", position)
            yield listing[start:position]
