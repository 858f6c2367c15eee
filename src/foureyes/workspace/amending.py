"""Makes a snapshot from the last one, by rewriting only the folders that lead to an edit.

Going through an index instead costs as much as the repository is large.
"""

import zlib

import msgspec

from foureyes.workspace import limits
from foureyes.workspace.entries import FOLDER, Entry, parse_listing
from foureyes.workspace.git import GitError
from foureyes.workspace.repository import Repository


def amend(repository: Repository, tree: str, last: bytes, entries: dict[bytes, Entry | None]) -> str | None:
    """What `entries` make of the index that the `last` ones made into `tree`.

    None unless files were only added or edited since, and in few folders.
    """
    before = msgspec.msgpack.decode(last, type=dict[bytes, Entry | None])
    edits = {path: entry for path, entry in entries.items() if entry and before.get(path) != entry}
    if before | edits != entries:
        return None
    if not edits:
        return tree
    # By path, with a slash at its end unless it is the root.
    folders: dict[bytes, dict[bytes, Entry]] = {b"": {}}
    for path in edits:
        while path := _split(path)[0]:
            folders[path] = {}
    if sum(len(folder) + 3 for folder in folders) > limits.MAX_ARGUMENT_BYTES:
        return None
    git = repository.git.using(GIT_LITERAL_PATHSPECS="1")
    try:
        listing = parse_listing(git("ls-tree", "-z", tree, "--", *(b"./" + folder for folder in folders)))
    except GitError:  # git gc has taken a part of it.
        return None
    for path, entry in (listing | edits).items():
        folder, name = _split(path)
        folders[folder][name] = entry

    for folder in sorted(folders, reverse=True):  # Each before its parent.
        tree = _store_tree(repository, folders[folder])
        parent, name = _split(folder)
        folders[parent][name] = Entry(FOLDER, tree)
    return tree


def _store_tree(repository: Repository, entries: dict[bytes, Entry]) -> str:
    """`git mktree` would refuse a gitlink that names a tree, as ours may."""
    order = sorted(entries.items(), key=lambda item: item[0] + b"/" * (item[1].mode == FOLDER))
    body = b"".join(b"%s %s\0%s" % (e.mode.lstrip("0").encode(), name, bytes.fromhex(e.oid)) for name, e in order)
    tree = b"tree %d\0%s" % (len(body), body)
    oid = repository.object_id(tree)
    repository.storage.keep_object(oid, zlib.compress(tree, 1))
    return oid


def _split(path: bytes) -> tuple[bytes, bytes]:
    folder, slash, name = path.removesuffix(b"/").rpartition(b"/")
    return folder + slash, name
