"""The change between two trees, with every changed path accounted for."""

import os
from collections import defaultdict
from collections.abc import Generator, Iterator

import msgspec

from foureyes.domain.change import FileChange, Unsent
from foureyes.workspace import names
from foureyes.workspace.blobs import read_blobs
from foureyes.workspace.content import from_utf16, is_binary
from foureyes.workspace.credentials import learn_credentials
from foureyes.workspace.entries import GITLINK, Delta, Entry
from foureyes.workspace.git import Git
from foureyes.workspace.patches import Budget, compare, write_patch
from foureyes.workspace.repository import Repository
from foureyes.workspace.secrets import Secrets
from foureyes.workspace.text import path_text
from foureyes.workspace.trees import changed, is_within, nested_change


class _Side(msgspec.Struct, gc=False):
    """A path as one of the trees has it."""

    path: bytes
    entry: Entry
    reason: Unsent | None = None
    # The blob to compare: the entry's own, unless it had to be masked or recoded, or is a gitlink.
    text: str = ""
    is_masked: bool = False


_Pair = tuple[_Side | None, _Side | None]


def diff(repository: Repository, old: str, new: str, scope: list[bytes], limit: int | None) -> list[FileChange]:
    changes = _changes(repository, b"", old, new, scope, Budget(limit))
    return sorted(changes, key=lambda change: (names.is_lock_file(change.path.encode()), change.path))


def _changes(
    repository: Repository, prefix: bytes, old: str, new: str, scope: list[bytes], budget: Budget
) -> Iterator[FileChange]:
    pairs: list[_Pair] = []
    for delta in changed(repository, old, new):
        path, entries = prefix + delta.path, (delta.old, delta.new)
        in_scope = not scope or any(is_within(path, folder) for folder in scope)
        if in_scope or any(is_within(folder, path) for folder in scope):
            entries = yield from _nested_changes(repository, prefix, delta, scope, budget)
        if in_scope and any(entries):
            before, after = (_Side(delta.path, entry) if entry else None for entry in entries)
            pairs.append((before, after))
    if not pairs:
        return
    pairs = _pair_moves(pairs)
    budget.expect(sum(len(side.path) for pair in pairs for side in pair if side))
    with repository.storage.scratch() as scratch:
        git = repository.writing_to(scratch)
        _read(repository, git, pairs, learn_credentials(repository, new), budget)
        for before, after, hunks in _compare(git, pairs, budget):
            yield _describe(prefix, before, after, hunks, budget)


def _nested_changes(
    repository: Repository, prefix: bytes, delta: Delta, scope: list[bytes], budget: Budget
) -> Generator[FileChange, None, tuple[Entry | None, Entry | None]]:
    """Yields the files that changed in a nested repository, and returns what is left to show of the gitlink."""
    if not (delta.new and (nested := nested_change(repository, delta))):
        return delta.old, delta.new
    inner, old, new = nested
    yield from _changes(inner, prefix + delta.path + b"/", old, new, scope, budget)
    was_link = delta.old and delta.old.mode == GITLINK
    # A link to uncommitted work names a tree of ours, which means nothing to a reader.
    return (None if was_link else delta.old, None) if delta.new.oid == new else (delta.old, delta.new)


def _pair_moves(pairs: list[_Pair]) -> list[_Pair]:
    """Joins each added file to a deleted one with the same content, and the same name if there is a choice."""
    for key in (lambda side: (side.entry.oid, os.path.basename(side.path)), lambda side: side.entry.oid):
        deleted: dict[object, list[_Side]] = defaultdict(list)
        for before, after in reversed(pairs):
            if before and not after:
                deleted[key(before)].append(before)
        pairs = [
            (deleted[key(after)].pop() if not before and deleted.get(key(after)) else before, after)
            for before, after in pairs
            if after
        ]
        pairs += [(before, None) for sides in deleted.values() for before in sides]
    return pairs


def _read(repository: Repository, git: Git, pairs: list[_Pair], secrets: Secrets, budget: Budget) -> None:
    """Gives each side a text or a reason, and gives up as soon as the added text is sure to be too much."""
    # How each file counts towards that. A deleted one may turn out to be the source of a rename.
    weights: list[tuple[_Side, int]] = []
    for before, after in pairs:
        for side in filter(None, (before, after)):
            if side.entry.mode == GITLINK:
                side.text = _store(git, f"Subproject commit {side.entry.oid}\n".encode())
            else:
                weights.append((side, bool(after) - bool(before)))
    weights.sort(key=lambda item: (item[1] >= 0, not names.is_credential(item[0].path)))
    blobs = read_blobs(repository, [(side.path, side.entry) for side, _ in weights], secrets)
    growth = 0
    for (side, weight), blob in zip(weights, blobs, strict=True):
        if isinstance(blob.shown, str):
            side.reason = blob.shown
        elif is_binary(side.path, text := from_utf16(blob.shown)):
            side.reason = "binary"
        else:
            growth += weight * len(text)
            budget.expect(growth)
            side.is_masked = blob.is_masked
            side.text = side.entry.oid if text is blob.shown and not blob.is_masked else _store(git, text)


def _compare(git: Git, pairs: list[_Pair], budget: Budget) -> Iterator[tuple[_Side | None, _Side | None, str]]:
    """Each pair with its hunks, where a deleted text and an added one that resembles it have become one pair."""
    old, new = {}, {}
    for number, (before, after) in enumerate(pairs):
        if after and after.text:
            new[number] = after.text
            if before:
                # A text that replaces something unreadable is compared with nothing, so that all of it is read.
                old[number] = before.text or _store(git, b"")
        elif before and before.text and not after:
            old[number] = before.text
    left = dict(enumerate(pairs))
    for hunks in compare(git, old, new, budget):
        yield pairs[hunks.old][0], pairs[hunks.new][1], hunks.text
        left.pop(hunks.old, None)
        left.pop(hunks.new, None)
    for before, after in left.values():
        yield before, after, ""


def _store(git: Git, text: bytes) -> str:
    return git.line("hash-object", "-w", "--stdin", stdin=text)


def _describe(prefix: bytes, before: _Side | None, after: _Side | None, hunks: str, budget: Budget) -> FileChange:
    sides = [side for side in (before, after) if side]
    first, last = sides[0], sides[-1]
    old_path, path = path_text(prefix + first.path), path_text(prefix + last.path)
    kind = "added" if not before else "deleted" if not after else "renamed" if old_path != path else "modified"
    reason = last.reason
    if not hunks and first.entry.oid != last.entry.oid:  # The difference is in what can't be shown.
        reason = reason or first.reason or ("withheld" if last.is_masked else None)
    old, new = (side.entry if side else None for side in (before, after))
    patch = "" if reason else write_patch(old_path, old, path, new, hunks)
    budget.spend(len(patch.encode()))
    return FileChange(path, old_path if kind == "renamed" else None, kind, patch, reason)
