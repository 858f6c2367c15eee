"""Looks into trees, and through them into nested repositories."""

import os
from collections.abc import Collection, Iterator

import msgspec

from foureyes.workspace import limits
from foureyes.workspace.blobs import Blob, credentials_first, missing, read_blobs
from foureyes.workspace.entries import FOLDER, GITLINK, Delta, Entry, parse_deltas, parse_listing
from foureyes.workspace.git import GitError
from foureyes.workspace.history import History
from foureyes.workspace.repository import Repository
from foureyes.workspace.secrets import Secrets


def is_within(path: bytes, folder: bytes) -> bool:
    return path == folder or path.startswith(folder + b"/")


def changed(repository: Repository, old: str, new: str, *pathspecs: str) -> list[Delta]:
    if old == new:
        return []
    options = ("-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", "--end-of-options")
    return parse_deltas(repository.git("diff-tree", *options, old, new, "--", *pathspecs))


def _nested_tree(inner: Repository, link: Entry) -> str | None:
    """The tree that a gitlink stands for, if the nested repository has it."""
    return inner.git.line("rev-parse", "--quiet", "--verify", f"{link.oid}^{{tree}}", ok=(0, 1, 128)) or None


def nested_change(repository: Repository, delta: Delta) -> tuple[Repository, str, str] | None:
    """The nested repository that a changed path now is, with its old and new trees."""
    if not (delta.new and delta.new.mode == GITLINK and (inner := repository.nested(delta.path))):
        return None
    old = _nested_tree(inner, delta.old) if delta.old and delta.old.mode == GITLINK else None
    new = _nested_tree(inner, delta.new)
    return (inner, old or inner.empty_tree, new) if new else None


def files_of(repository: Repository, tree: str, paths: Collection[bytes] | None = None) -> Iterator[Blob]:
    """The files of a tree, or those at `paths`, as they may be shown."""
    entries = _list(repository, tree, paths)
    files = {path: e for path, e in entries.items() if e.mode != GITLINK and (paths is None or path in paths)}
    if files:
        yield from read_blobs(repository, credentials_first(files), Secrets(repository.storage.secrets))
    for folder, link in entries.items():
        if link.mode != GITLINK:
            continue
        below = None if paths is None else {path[len(folder) + 1 :] for path in paths if path.startswith(folder + b"/")}
        if below != set() and (inner := repository.nested(folder)) and (subtree := _nested_tree(inner, link)):
            for blob in files_of(inner, subtree, below):
                yield msgspec.structs.replace(blob, path=folder + b"/" + blob.path)


def is_complete(repository: Repository, tree: str) -> bool:
    """Whether nothing of the tree is gone. What HEAD also holds can't be, so only the rest is checked."""
    try:
        deltas = changed(repository, History(repository).head().tree, tree)
    except GitError:
        return False
    entries = {delta.path: delta.new for delta in deltas if delta.new}
    blobs = {entry.oid for entry in entries.values() if entry.mode != GITLINK}
    if missing(repository, blobs - set(os.listdir(repository.storage.stand_ins))):
        return False
    for path, entry in entries.items():
        inner = repository.nested(path) if entry.mode == GITLINK else None
        if inner and not is_complete(inner, entry.oid):
            return False
    return True


def _list(repository: Repository, tree: str, paths: Collection[bytes] | None) -> dict[bytes, Entry]:
    git = repository.git.using(GIT_LITERAL_PATHSPECS="1")
    # Any folder on the way may be a nested repository.
    split = (path.split(b"/") for path in paths or ())
    ways = {b"/".join(parts[:end]) for parts in split for end in range(1, len(parts) + 1)}
    if paths is None or sum(len(way) + 3 for way in ways) > limits.MAX_ARGUMENT_BYTES:
        return parse_listing(git("ls-tree", "-z", "-r", "--end-of-options", tree))
    listing = parse_listing(git("ls-tree", "-z", "--end-of-options", tree, *sorted(ways))) if ways else {}
    return {path: entry for path, entry in listing.items() if entry.mode != FOLDER}


def is_tree_path(path: bytes) -> bool:
    """Whether a path stays below the folder that it is joined to, and out of `.git`. A crafted tree can hold others."""
    parts = (path.replace(b"\\", b"/") if os.name == "nt" else path).lower().split(b"/")
    return not ({b"", b".", b"..", b".git"} & set(parts) or b"\0" in path or (os.name == "nt" and b":" in path))
