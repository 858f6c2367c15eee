"""Turns the paths that a user typed into paths of the tree."""

import os
from collections.abc import Iterable
from pathlib import Path

from foureyes.domain.errors import UsageError
from foureyes.workspace.repository import Repository
from foureyes.workspace.text import as_text, path_text


def resolve_scope(repository: Repository, paths: Iterable[str | Path], cwd: Path) -> tuple[str, ...]:
    found = {_resolve(repository, typed, cwd) for typed in paths}
    if Path() in found:
        return ()
    outermost = (path for path in found if found.isdisjoint(path.parents))
    return tuple(sorted(path_text(os.fsencode(path.as_posix())) for path in outermost))


def _resolve(repository: Repository, typed: str | Path, cwd: Path) -> Path:
    shown = repr(as_text(os.fsencode(typed)))
    if not str(typed) or "\0" in str(typed):
        raise UsageError(f"{shown} is not a path. Name a file or folder, or none to review everything.")
    given = Path(os.path.abspath(cwd.resolve() / typed))
    # A link in the workspace is reviewed as a link. One outside may be a way in.
    file = Path(os.path.realpath(given.parent), given.name)
    if not file.is_relative_to(repository.root):
        file = Path(os.path.realpath(given))
    if not file.is_relative_to(repository.root):
        raise UsageError(f"{shown} is outside {repository.root}. Run the review from the repository that holds it.")
    path = file.relative_to(repository.root)
    if path.parts and not _is_known(repository, path):
        if os.path.lexists(file):
            raise UsageError(f"{shown} holds nothing to review: git ignores it. Add it with git add -f to review it.")
        raise UsageError(f"{shown} matches no file, now or in the history. Check the spelling.")
    return path


def _is_known(repository: Repository, path: Path) -> bool:
    for folder in reversed(path.parents[:-1]):
        if (repository.root / folder / ".git").exists() and (inner := repository.nested(os.fsencode(folder))):
            return _is_known(inner, path.relative_to(folder))
    git, name = repository.own_git.using(GIT_LITERAL_PATHSPECS="1"), path.as_posix()
    return bool(
        git("ls-files", "--cached", "--others", "--exclude-standard", "--", name)
        or git("rev-list", "--max-count=1", "--all", "--", name)
    )
