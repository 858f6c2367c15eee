"""Gives changed files the ids that `git add` would, and copies only those that may be shown."""

import os
import stat
from pathlib import Path

import msgspec

from foureyes.domain.errors import UsageError
from foureyes.workspace import limits
from foureyes.workspace.attributes import attributes_of, newly_converted
from foureyes.workspace.content import read_start, why_unread
from foureyes.workspace.credentials import surveying
from foureyes.workspace.entries import Entry, index_info, parse_listing
from foureyes.workspace.git import terminated
from foureyes.workspace.index import IndexFacts
from foureyes.workspace.repository import Repository
from foureyes.workspace.scan import Scan, Stamp
from foureyes.workspace.secrets import Secrets
from foureyes.workspace.storage import StandIn
from foureyes.workspace.text import as_text

# What a file's entry was worked out from: its stamp, its attributes and its entry in the index.
_Inputs = tuple[Stamp, tuple[bytes, ...], Entry | None]
_Hashed = dict[bytes, tuple[_Inputs, Entry]]


def hash_files(
    repository: Repository, facts: IndexFacts, found: Scan, last: bytes, scratch: Path
) -> tuple[dict[bytes, Entry | None], bytes]:
    """The entries to put in the index, and what to pass as `last` so that unchanged files aren't read again."""
    stamps = {path: stamp for path, stamp in found.stamps.items() if stamp}
    with surveying(repository, facts) as survey:
        attributes = attributes_of(repository.own_git, stamps)
        verbatim = newly_converted(repository, attributes, facts.has_attributes, scratch)
        secrets = survey(stamps).secrets
    inputs = {path: (stamp, attributes[path], found.tracked.get(path)) for path, stamp in stamps.items()}
    known = msgspec.msgpack.decode(last, type=_Hashed) if last else {}
    entries = {path: entry for path, (was, entry) in known.items() if inputs.get(path) == was and path not in verbatim}

    if fresh := {path: found.tracked.get(path) for path in stamps if path not in entries and path not in verbatim}:
        entries |= _add(repository, fresh, secrets, scratch / "added")
    for path, mode in verbatim.items():
        entries[path] = Entry(mode, _add_verbatim(repository, path, secrets))
    settled = (path for path, stamp in stamps.items() if found.is_settled(stamp) and path not in verbatim)
    hashed = {path: (inputs[path], entries[path]) for path in settled if path in entries}
    return dict.fromkeys(found.stamps) | entries, msgspec.msgpack.encode(hashed)


def _add(repository: Repository, files: dict[bytes, Entry | None], secrets: Secrets, index: Path) -> dict[bytes, Entry]:
    """Adds the files to a small index of their own."""
    git = repository.with_index(index)
    # A file's mode and line endings can depend on the entry that it replaces.
    if tracked := {path: entry for path, entry in files.items() if entry}:
        git("update-index", "-z", "--index-info", stdin=index_info(tracked, repository.empty_tree))
    stand_ins = {path: stand_in for path in files if (stand_in := _stand_in(repository, path, secrets)) is not None}
    update = ("update-index", "-z", "--add", "--remove", "--replace")
    if copied := [path for path in files if path not in stand_ins]:
        git(*update, "--stdin", stdin=terminated(copied))
    if stand_ins:
        git(*update, "--info-only", "--stdin", stdin=terminated(stand_ins))
    entries = parse_listing(git("ls-files", "-z", "--stage"))
    for path in stand_ins.keys() & entries.keys():
        repository.storage.keep_stand_in(entries[path].oid, stand_ins[path])
    for path in files.keys() - entries.keys():
        if os.path.lexists(repository.file(path)):
            raise UsageError(f"git refuses the name {as_text(path)!r}. Rename the file, or add it to .gitignore.")
    return entries


def _add_verbatim(repository: Repository, path: bytes, secrets: Secrets) -> str:
    stand_in = _stand_in(repository, path, secrets)
    oid = repository.git.line("hash-object", "--no-filters", *(["-w"] if stand_in is None else []), "--", path)
    if stand_in is not None:
        repository.storage.keep_stand_in(oid, stand_in)
    return oid


def _stand_in(repository: Repository, path: bytes, secrets: Secrets) -> StandIn | None:
    """What to keep in place of the file, or None to keep the file."""
    file = os.path.join(os.fsencode(repository.root), path)
    try:
        status = os.lstat(file)
        if not stat.S_ISREG(status.st_mode):
            return None
        if status.st_size > limits.MAX_FILE_BYTES:
            return why_unread(read_start(file, limits.BINARY_SAMPLE_BYTES))
        content = read_start(file, limits.MAX_FILE_BYTES)
    except FileNotFoundError:
        return None
    except PermissionError:
        raise UsageError(f"{as_text(path)} can't be read. Fix its permissions, or add it to .gitignore.") from None
    shown = secrets.screen(path, content)
    return None if shown == content else shown
