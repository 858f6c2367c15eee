"""Finds the paths at which the working tree may differ from the index, without reading them or writing anything."""

import os
import re
import stat
import time

import msgspec

from foureyes.domain.errors import UsageError
from foureyes.workspace import limits
from foureyes.workspace.entries import GITLINK, Entry, parse_deltas
from foureyes.workspace.git import finish_with_warnings, records
from foureyes.workspace.index import IndexFacts
from foureyes.workspace.limits import ChangeTooLarge
from foureyes.workspace.repository import Repository
from foureyes.workspace.text import as_text

LIST_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")

# Mode, size, inode, and when the content and the inode last changed.
Stamp = tuple[int, int, int, int, int]


class Scan(msgspec.Struct):
    # Files and links to look at. None is a tracked path that is gone.
    stamps: dict[bytes, Stamp | None]
    # What the index has for those that are tracked, and for the nested repositories.
    tracked: dict[bytes, Entry]
    nested: list[bytes]
    started_ns: int

    def is_settled(self, stamp: Stamp) -> bool:
        """Whether a later write to the file is sure to change its stamp."""
        changed = max(stamp[3:]) if stamp[3] <= self.started_ns else stamp[4]
        tick = limits.FINE_CLOCK_TICK_NS if changed % 1_000_000_000 else limits.COARSE_CLOCK_TICK_NS
        return changed + tick < self.started_ns


def scan(repository: Repository, facts: IndexFacts) -> Scan:
    found = Scan({}, {}, [], time.time_ns())
    git, root = repository.own_git, os.fsencode(repository.root) + b"/"
    # The two halves of `git status`, side by side.
    with git.start("diff-files", "-z", "--raw", "--no-renames", "--ignore-submodules=dirty") as comparing:
        untracked = list_untracked(repository)
        for path in untracked:
            if path.endswith(b"/"):
                found.nested.append(path[:-1])
            elif stamp := _stamp(root + path):
                found.stamps[path] = stamp
        output, warnings = finish_with_warnings(comparing)
    # git takes a tracked file that it can't reach for unchanged.
    if denied := re.search(rb"(?m)^(?!warning: )(.+): Permission denied$", warnings):
        raise UsageError(f"{as_text(denied[1])} can't be read. Fix the permissions of the file and its folder.")
    sizes = (stamp[1] for stamp in found.stamps.values() if stamp)
    if sum(size for size in sizes if size <= limits.MAX_FILE_BYTES) > limits.MAX_UNTRACKED_BYTES:
        raise _too_much(repository, f"over {limits.MAX_UNTRACKED_BYTES // limits.MIB:,} MiB of")

    for delta in parse_deltas(output):
        if delta.old:
            found.tracked[delta.path] = delta.old
        # A repository that takes a file's place isn't listed as untracked.
        is_nested = (
            not delta.new and os.path.exists(root + delta.path + b"/.git") and _is_real_folder(root + delta.path)
        )
        if is_nested or (delta.new and delta.new.mode == GITLINK):
            found.nested.append(delta.path)
        else:
            found.stamps[delta.path] = _stamp(root + delta.path) if delta.new else None
    found.tracked |= facts.gitlinks | facts.assumed_unchanged
    found.nested = sorted({*found.nested, *(path for path in facts.gitlinks if path not in found.stamps)})
    for path in facts.assumed_unchanged:
        found.stamps[path] = _stamp(root + path) if _is_real_folder(os.path.dirname(root + path)) else None
    for folder, entries in facts.skipped.items():
        if _is_real_folder(root + folder):
            for path, entry in entries.items():
                if stamp := _stamp(root + path):
                    found.stamps[path], found.tracked[path] = stamp, entry
    return found


def list_untracked(repository: Repository) -> list[bytes]:
    """Untracked files that aren't ignored. A nested repository is one path, with a slash at its end."""
    ours = []
    if repository.storage.state.is_relative_to(repository.root):
        inside = repository.storage.state if repository.storage.state != repository.root else repository.storage.folder
        ours = [f":(exclude,literal){inside.relative_to(repository.root).as_posix()}"]
    paths = records(repository.own_git(*LIST_UNTRACKED, "--", *ours))
    if len(paths) > limits.MAX_UNTRACKED_FILES:
        raise _too_much(repository, f"more than {limits.MAX_UNTRACKED_FILES:,}")
    return paths


def _too_much(repository: Repository, amount: str) -> ChangeTooLarge:
    return ChangeTooLarge(f"{repository.root} holds {amount} untracked files. Add the generated ones to .gitignore.")


def _stamp(file: bytes) -> Stamp | None:
    """None for anything that git can't hold, such as a FIFO."""
    try:
        status = os.lstat(file)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
        return None
    return status.st_mode, status.st_size, status.st_ino % 2**64, status.st_mtime_ns, status.st_ctime_ns


def _is_real_folder(folder: bytes) -> bool:
    return os.path.isdir(folder) and os.path.realpath(folder) == os.path.normpath(folder)
