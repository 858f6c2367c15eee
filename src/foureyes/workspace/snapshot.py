"""The working tree as a tree id: the index, plus whatever `git add -A` would do to it.

git compares the working tree with the user's own index, so the ignore rules and the list of tracked files are always
the current ones. We remember only the files that differ, and when their stamps are as they were, the tree is too.
"""

import os
from pathlib import Path

import msgspec

from foureyes.domain.errors import FoureyesError
from foureyes.workspace import limits
from foureyes.workspace.entries import GITLINK, Entry, index_info
from foureyes.workspace.history import History
from foureyes.workspace.index import IndexMemo, index_facts, index_version, read_index
from foureyes.workspace.repository import Repository
from foureyes.workspace.scan import Scan, scan
from foureyes.workspace.storage import Memo, name_for


class _Snapshot(IndexMemo):
    # When the repository's packs last changed. git gc may have dropped an object that we had no need to copy.
    packed: int
    # The stamps and nested snapshots that gave this tree. Empty if a file was too fresh to trust its stamp.
    inputs: bytes
    # These are decoded only when something has changed. The entries are those that took the index's place.
    hashed: bytes
    entries: bytes


def snapshot(repository: Repository) -> str:
    """The caller holds the storage's lock."""
    storage, name = repository.storage, name_for(repository.root)
    packed, repository.surveyed_tree = _packed(repository), None
    last = storage.recall(name, _Snapshot)
    if last and last.packed != packed:
        last = None
    for _ in range(limits.SNAPSHOT_ATTEMPTS):
        facts = index_facts(repository)
        facts.refuse_conflicts()
        version = facts.version
        found = scan(repository, facts)
        links = {path: _gitlink(repository, path, found.tracked.get(path)) for path in found.nested}
        inputs = msgspec.msgpack.encode((version, found.stamps, links))
        if last and last.inputs == inputs and index_version(repository.index) == version:
            os.utime(storage.memos / name)
            return last.tree

        from foureyes.workspace.amending import amend
        from foureyes.workspace.hashing import hash_files

        with storage.scratch() as scratch:
            entries, hashed = hash_files(repository, facts, found, last.hashed if last else b"", scratch)
            entries |= links
            tree = amend(repository, last.tree, last.entries, entries) if last and last.facts == facts else None
            tree = tree or _write_tree(repository, repository.index, entries, scratch)
        if index_version(repository.index) == version:
            inputs = inputs if _is_settled(found) else b""
            storage.remember(name, _Snapshot(tree, facts, packed, inputs, hashed, msgspec.msgpack.encode(entries)))
            repository.surveyed_tree = tree
            return tree
    raise FoureyesError("Another git command keeps changing the index. Try again when it has finished.")


def staged(repository: Repository) -> str:
    """The caller holds the storage's lock."""
    index = repository.index_to_commit()
    read_index(repository.own_git.using(GIT_INDEX_FILE=index), b"").refuse_conflicts()
    repository.surveyed_tree = None
    with repository.storage.scratch() as scratch:
        tree = _write_tree(repository, index, {}, scratch)
    repository.storage.remember("staged", Memo(tree))
    return tree


def _write_tree(repository: Repository, index: Path, entries: dict[bytes, Entry | None], scratch: Path) -> str:
    copy = scratch / "index"
    if index.exists():
        copy.write_bytes(index.read_bytes())
    git = repository.with_index(copy).using("index.skipHash=true")
    if entries:
        git("update-index", "-z", "--index-info", stdin=index_info(entries, repository.empty_tree))
    return git.line("write-tree", "--missing-ok")


def _gitlink(repository: Repository, path: bytes, tracked: Entry | None) -> Entry | None:
    inner = repository.nested(path)
    if inner is None:
        return tracked
    if tracked is None and inner.is_worktree_of(repository):
        return None  # Another worktree of this repository, which is reviewed on its own.
    tree, head = snapshot(inner), History(inner).head()
    if inner.is_plain_folder and tree == head.tree:
        return tracked
    return Entry(GITLINK, head.commit if head.commit and tree == head.tree else tree)


def _is_settled(found: Scan) -> bool:
    return all(found.is_settled(stamp) for stamp in found.stamps.values() if stamp)


def _packed(repository: Repository) -> int:
    packs = repository.common_dir / "objects" / "pack"
    return packs.stat().st_mtime_ns if packs.exists() else 0
