"""Drops the private objects that no kept tree needs.

It reads our loose trees itself, so it works when the repository has moved or is gone. A tree that isn't among them
is the repository's, and so is all that it holds.
"""

import os
import time
import zlib
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from pathlib import Path

from foureyes.workspace import limits
from foureyes.workspace.git import disk_errors
from foureyes.workspace.locks import remove_abandoned
from foureyes.workspace.storage import Memo, Storage, name_for


@disk_errors()
def prune_snapshots(state: Path, keep: Mapping[Path, Set[str]], dry_run: bool = False) -> int:
    """Returns the bytes freed. `keep` has tree ids by workspace root. A snapshot taken minutes ago is kept too."""
    kept = {name_for(root.resolve()): trees for root, trees in keep.items()}
    return sum(_prune(storage, set(kept.get(storage.folder.name, ())), dry_run) for storage in Storage.all(state))


def _prune(storage: Storage, trees: set[str], dry_run: bool) -> int:
    with storage.lock():
        garbage = []
        for file in storage.memos.iterdir():
            memo = storage.recall(file.name, Memo)
            if memo and (memo.tree in trees or time.time() - file.stat().st_mtime < limits.PRUNE_GRACE_SECONDS):
                trees.add(memo.tree)
            else:
                garbage.append(file)  # First, so that no memo outlives its objects.
        needed = _reachable(storage, trees)
        garbage += (file for file in storage.objects.glob("??/*") if file.parent.name + file.name not in needed)
        garbage += (file for file in storage.stand_ins.iterdir() if file.name not in needed)
        garbage += storage.objects.glob("pack/*")  # What a partial clone fetched for us, and can fetch again.
        freed = sum(file.stat().st_size for file in garbage)
        if not dry_run:
            for file in garbage:
                os.chmod(file, 0o600)  # Windows won't delete a read-only file.
                file.unlink()
            remove_abandoned(storage.tmp)
    return freed


def _reachable(storage: Storage, trees: set[str]) -> set[str]:
    seen, unread = set(trees), list(trees)
    while unread:
        for is_tree, oid in _children(storage, unread.pop()):
            if oid not in seen:
                seen.add(oid)
                if is_tree:
                    unread.append(oid)
    return seen


def _children(storage: Storage, tree: str) -> Iterator[tuple[bool, str]]:
    data = b""
    with suppress(FileNotFoundError, zlib.error):
        data = zlib.decompress((storage.objects / tree[:2] / tree[2:]).read_bytes())
    # "tree SIZE\0", and then for each entry "MODE NAME\0" and its id in binary.
    position = data.find(b"\0") + 1
    while position < len(data):
        start = data.index(b"\0", position) + 1
        is_tree, position = data.startswith((b"40000 ", b"160000 "), position), start + len(tree) // 2
        yield is_tree, data[start:position].hex()
