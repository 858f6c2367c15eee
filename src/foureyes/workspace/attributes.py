"""Keeps a change from hiding its files behind attributes of its own.

A filter, `ident` or `working-tree-encoding` makes git store something other than what is on disk. Those that the base
already gave a path apply as usual. Under one that the change brings, the file is taken byte for byte.
"""

import os
import stat
from collections.abc import Collection
from pathlib import Path

from foureyes.workspace.entries import EXECUTABLE, REGULAR, parse_deltas
from foureyes.workspace.git import Git, records, terminated
from foureyes.workspace.history import History
from foureyes.workspace.repository import Repository

_CONVERTING = ("filter", "ident", "working-tree-encoding")
_NAMES = (*_CONVERTING, "text", "eol")
_OFF = (b"unspecified", b"unset")

Attributes = dict[bytes, tuple[bytes, ...]]


def attributes_of(git: Git, paths: Collection[bytes], *options: str) -> Attributes:
    """By path, the values of the attributes that affect a file's id."""
    if not paths:
        return {}
    values = records(git("check-attr", "-z", "--stdin", *options, *_NAMES, stdin=terminated(paths)))[2::3]
    count = len(_NAMES)
    return {path: tuple(values[number * count : (number + 1) * count]) for number, path in enumerate(paths)}


def newly_converted(repository: Repository, edited: Attributes, any_tracked: bool, scratch: Path) -> dict[bytes, str]:
    """The files to take byte for byte, with their modes: among those edited, staged or committed since the base."""
    if not (any_tracked or _converted(edited) or any(path.endswith(b".gitattributes") for path in edited)):
        return {}
    base = History(repository).base_or_head()
    deltas = parse_deltas(repository.git("diff-index", "-z", "--cached", "--raw", "--no-renames", base.tree, "--"))
    modes = {delta.path: delta.new.mode for delta in deltas if delta.new}
    if not (now := _converted(attributes_of(repository.own_git, modes) | edited)):
        return {}

    at_base = repository.with_index(scratch / "base")
    at_base("read-tree", base.tree)
    before = attributes_of(at_base, now, "--cached")
    verbatim = {}
    for path, values in now.items():
        file = repository.file(path)
        is_new = any(value not in (*_OFF, old) for value, old in zip(values, before[path], strict=False))
        if is_new and file.is_file() and file.resolve() == file:
            on_disk = EXECUTABLE if os.stat(file).st_mode & stat.S_IXUSR else REGULAR
            verbatim[path] = on_disk if path in edited else modes[path]
    return verbatim


def _converted(attributes: Attributes) -> Attributes:
    converting = ((path, values[: len(_CONVERTING)]) for path, values in attributes.items())
    return {path: values for path, values in converting if any(value not in _OFF for value in values)}
