"""Finds what a change takes out of the review by ignoring it."""

import os
from pathlib import Path

from foureyes.workspace import limits
from foureyes.workspace.credentials import LIST_IGNORED
from foureyes.workspace.git import Git, records, terminated
from foureyes.workspace.repository import Repository
from foureyes.workspace.text import path_text
from foureyes.workspace.trees import changed, files_of, is_tree_path

_IGNORE_FILES = ":(glob)**/.gitignore"


def newly_ignored(repository: Repository, base: str, tree: str) -> list[str]:
    """Paths on disk that the tree's ignore files cover and the base's don't. A folder ends in a slash."""
    if not changed(repository, base, tree, _IGNORE_FILES):
        return []
    ignored = records(repository.own_git(*LIST_IGNORED))
    with repository.storage.scratch() as scratch:
        now = _covered(repository, tree, ignored, scratch / "now")
        before = _covered(repository, base, ignored, scratch / "before")
    # Shallowest first, so that a thousand generated files can't push one source file off the list.
    paths = sorted(now - before, key=lambda path: (path.rstrip(b"/").count(b"/"), path))
    return [path_text(path) for path in paths[: limits.MAX_NEWLY_IGNORED]]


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
