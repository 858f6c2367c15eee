"""The paths that a read-only thread may not read, in a form that Codex's sandbox can enforce."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from foureyes.codex.errors import NotReadOnly

# Each path is a mount that every command pays for, and a line in the prompt. With thousands, commands fail.
MAX_PATHS = 200

# Codex drops tabs and line breaks from a path, and so denies another file. JSON can't carry bytes that aren't UTF-8.
_UNNAMEABLE = re.compile("[\t\n\r\ud800-\udfff]")

_LOGIN = "auth.json"
# The settings can hold tokens, and a shell snapshot holds the whole environment of another session.
_IN_CODEX_HOME = (".credentials.json", ".env", "config.toml", "secrets", "shell_snapshots")
_IN_HOME = (
    ".aws",
    ".azure",
    ".cargo/credentials.toml",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".docker/config.json",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".local/share/keyrings",
    ".netrc",
    ".npmrc",
    ".password-store",
    ".pgpass",
    ".pypirc",
    ".ssh",
    "Library/Keychains",
)


def denied_paths(cwd: Path, codex_home: Path, deny: Iterable[Path]) -> list[Path]:
    """At most MAX_PATHS paths that cover `deny`, Codex's login and the user's keys, and leave `cwd` readable.

    `cwd` is resolved, and `deny` may be relative to it. Where an exact list can't be enforced this hides
    more, or raises NotReadOnly. It never hides less.
    """
    keys = [codex_home / name for name in _IN_CODEX_HOME] + [Path.home() / name for name in _IN_HOME]
    wanted = [codex_home / _LOGIN, *filter(os.path.exists, keys), *deny]
    # Denying a link to a folder makes every command fail.
    resolved = {Path(os.path.realpath(cwd / path)) for path in wanted}
    paths = _outermost({_nameable(part) for path in resolved for part in _around(cwd, path)})
    if hiding := paths & {cwd, *cwd.parents}:
        raise NotReadOnly(
            f"The workspace can't be read without exposing credentials: {hiding.pop()} would have to be hidden whole. "
            "Work in another folder, or rename a credential file whose name has a tab, a line break or invalid UTF-8."
        )
    return sorted(_bounded(paths, cwd))


def _around(cwd: Path, path: Path) -> Iterator[Path]:
    """`path`, or what else it holds if it holds `cwd`: nothing inside a denied folder can be allowed again."""
    if path not in cwd.parents:
        yield path
        return
    for child in path.iterdir():
        if child != cwd and not child.is_symlink():
            yield from _around(cwd, child)


def _nameable(path: Path) -> Path:
    """`path`, or the nearest folder above it that Codex can name."""
    return _nameable(path.parent) if _UNNAMEABLE.search(str(path)) else path


def _outermost(paths: set[Path]) -> set[Path]:
    return {path for path in paths if paths.isdisjoint(path.parents)}


def _bounded(paths: set[Path], cwd: Path) -> set[Path]:
    """Hide whole folders of the workspace until the list is short enough: the deepest first, then the fullest."""
    top = len(cwd.parts)
    for depth in range(max(len(path.parts) for path in paths) - 1, top, -1):
        if len(paths) <= MAX_PATHS:
            break
        inside = (path.parts for path in sorted(paths) if path.parts[:top] == cwd.parts)
        excess, folders = len(paths) - MAX_PATHS, set()
        for parts, count in Counter(parts[:depth] for parts in inside if len(parts) > depth).most_common():
            if excess > 0 and count > 1:
                folders.add(Path(*parts))
                excess -= count - 1
        paths = _outermost(paths | folders)
    if len(paths) > MAX_PATHS:
        raise NotReadOnly(
            f"{len(paths)} separate paths hold credentials, and the sandbox can hide {MAX_PATHS}. "
            f"Move them out of {cwd}, or into one folder."
        )
    return paths
