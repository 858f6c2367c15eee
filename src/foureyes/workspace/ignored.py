"""Finds what a change takes out of the review by ignoring it."""

import os
from collections.abc import Iterator
from pathlib import Path

from foureyes.workspace import limits, names
from foureyes.workspace.credentials import LIST_IGNORED
from foureyes.workspace.git import Git, finish, records, terminated
from foureyes.workspace.repository import Repository
from foureyes.workspace.text import path_text
from foureyes.workspace.trees import changed, files_of, is_tree_path, nested_change

_IGNORE_FILES = ":(glob)**/.gitignore"


def newly_ignored(repository: Repository, base: str, tree: str) -> list[str]:
    """Paths on disk that the base's ignore files don't cover, and the tree's or one that ignores itself do.

    A folder ends in a slash.
    """
    # Shallowest first, so that a thousand generated files can't push one source file off the list.
    paths = sorted(_hidden(repository, base, tree), key=lambda path: (path.rstrip(b"/").count(b"/"), path))
    return [path_text(path) for path in paths[: limits.MAX_NEWLY_IGNORED]]


def _hidden(repository: Repository, base: str, tree: str) -> Iterator[bytes]:
    with repository.own_git.start(*LIST_IGNORED) as listing:
        deltas = changed(repository, base, tree)
        ignored = records(finish(listing))
    for delta in deltas:
        if nested := nested_change(repository, delta):
            yield from (delta.path + b"/" + path for path in _hidden(*nested))
    is_edited = any(os.path.basename(delta.path) == b".gitignore" for delta in deltas)
    # Tools leave such a file in their caches.
    folders = _with_ignored_rules(repository, ignored)
    hiding = tuple(folder for folder in folders if not names.is_dependency_folder(os.path.basename(folder[:-1])))
    now = {path for path in ignored if path.startswith(hiding)}
    if not (now or is_edited):
        return
    with repository.storage.scratch() as scratch:
        if is_edited:
            now |= _covered(repository, tree, ignored, scratch / "now")
        now -= _covered(repository, base, ignored, scratch / "before")
    yield from now


def _with_ignored_rules(repository: Repository, ignored: list[bytes]) -> Iterator[bytes]:
    """The folders whose `.gitignore` is itself ignored, and so is in no tree."""
    for path in ignored:
        if path.rpartition(b"/")[2] == b".gitignore":
            yield path.removesuffix(b".gitignore")
        elif path.endswith(b"/") and os.path.lexists(repository.file(path + b".gitignore")):
            yield path


def _covered(repository: Repository, tree: str, paths: list[bytes], folder: Path) -> set[bytes]:
    """Asks git in a folder that holds only the tree's ignore files."""
    folder.mkdir()
    rules = {delta.path for delta in changed(repository, repository.empty_tree, tree, _IGNORE_FILES)}
    for blob in files_of(repository, tree, set(filter(is_tree_path, rules))):
        if isinstance(blob.shown, bytes):
            file = folder / os.fsdecode(blob.path)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(blob.shown)
    git = Git(folder, {"GIT_DIR": repository.git_dir, "GIT_WORK_TREE": folder})
    # With "./" in front, a name that starts with a colon isn't read as pathspec magic.
    asked = terminated(b"./" + path for path in paths)
    return {path[2:] for path in records(git("check-ignore", "-z", "--no-index", "--stdin", stdin=asked, ok=(0, 1)))}
