"""The change between two trees, with every changed path accounted for."""

import os
from collections import defaultdict
from collections.abc import Iterator

import msgspec

from foureyes.workspace import names
from foureyes.workspace.blobs import read_blobs
from foureyes.workspace.change import FileChange, Kind, Reason, as_text
from foureyes.workspace.content import from_utf16, is_binary
from foureyes.workspace.credentials import learn_credentials
from foureyes.workspace.entries import GITLINK, Delta, Entry
from foureyes.workspace.git import Git
from foureyes.workspace.patches import Budget, compare, write_patch
from foureyes.workspace.repository import Repository
from foureyes.workspace.trees import changed, is_within, nested_tree


class _Side(msgspec.Struct, gc=False):
    """A path as one of the trees has it."""

    path: bytes
    entry: Entry
    reason: Reason | None = None
    # The blob to compare: the entry's own, unless it had to be masked or recoded.
    text: str = ""


_Pair = tuple[_Side | None, _Side | None]


def diff(repository: Repository, old: str, new: str, scope: list[bytes], limit: int | None) -> list[FileChange]:
    changes = _changes(repository, b"", old, new, scope, Budget(limit))
    return sorted(changes, key=lambda change: (names.is_lock_file(change.path.encode()), change.path))


def _changes(
    repository: Repository, prefix: bytes, old: str, new: str, scope: list[bytes], budget: Budget
) -> Iterator[FileChange]:
    pairs: list[_Pair] = []
    for delta in changed(repository, old, new):
        path = prefix + delta.path
        in_scope = not scope or any(is_within(path, folder) for folder in scope)
        links = [entry if entry and entry.mode == GITLINK else None for entry in (delta.old, delta.new)]
        if any(links) and (in_scope or any(is_within(folder, path) for folder in scope)):
            yield from _nested_changes(repository, prefix, Delta(delta.path, *links), scope, budget)
        before, after = (_Side(delta.path, e) if e and e.mode != GITLINK else None for e in (delta.old, delta.new))
        if in_scope and (before or after):
            pairs.append((before, after))
    if not pairs:
        return
    pairs = _pair_moves(pairs)
    budget.expect(sum(len(side.path) for pair in pairs for side in pair if side))
    with repository.storage.scratch() as scratch:
        git = repository.writing_to(scratch)
        _read(repository, git, pairs, budget)
        for before, after, hunks in _compare(git, pairs, budget):
            yield _describe(prefix, before, after, hunks, budget)


def _nested_changes(
    repository: Repository, prefix: bytes, delta: Delta, scope: list[bytes], budget: Budget
) -> Iterator[FileChange]:
    """The files that changed in a nested repository, as far as it has the objects, and the commit that it names."""
    inner, lines = repository.nested(delta.path), []
    trees = [nested_tree(inner, link) if inner else None for link in (delta.old, delta.new)]
    for sign, link, tree in zip("-+", (delta.old, delta.new), trees, strict=True):
        if link:
            lines.append(f"{sign}Subproject {'with uncommitted work' if link.oid == tree else f'commit {link.oid}'}\n")
    if inner and (new := trees[1]):
        yield from _changes(inner, prefix + delta.path + b"/", trees[0] or inner.empty_tree, new, scope, budget)
        if delta.new and delta.new.oid == new and trees[0] != new:
            return
    before, after = (_Side(delta.path, link) if link else None for link in (delta.old, delta.new))
    heading = f"@@ -{'1' if before else '0,0'} +{'1' if after else '0,0'} @@\n"
    yield _describe(prefix, before, after, heading + "".join(lines), budget)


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


def _read(repository: Repository, git: Git, pairs: list[_Pair], budget: Budget) -> None:
    """Gives each side a text or a reason, and gives up as soon as the added text is sure to be too much."""
    # How each side counts towards that: a deleted text may turn out to be the source of a rename.
    weights = [(side, bool(after) - bool(before)) for before, after in pairs for side in (before, after) if side]
    weights.sort(key=lambda item: (item[1] >= 0, not names.is_credential(item[0].path)))
    blobs = read_blobs(repository, [(side.path, side.entry) for side, _ in weights], learn_credentials(repository))
    growth = 0
    for (side, weight), blob in zip(weights, blobs, strict=True):
        if isinstance(blob.shown, str):
            side.reason = blob.shown
        elif is_binary(side.path, text := from_utf16(blob.shown)):
            side.reason = "binary"
        else:
            growth += weight * len(text)
            budget.expect(growth if weight > 0 else 0)
            is_stored = blob.is_stored and text is blob.shown
            side.text = side.entry.oid if is_stored else git.line("hash-object", "-w", "--stdin", stdin=text)
    for before, after in pairs:
        # Code mustn't get out of the review by being padded.
        edited = after and not (before and before.entry.oid == after.entry.oid)
        if after and edited and after.reason == "too large" and names.is_code(after.path) and budget.left is not None:
            budget.expect(budget.left + 1, f" ({as_text(after.path)} is too large to read)")


def _compare(git: Git, pairs: list[_Pair], budget: Budget) -> Iterator[tuple[_Side | None, _Side | None, str]]:
    """Each pair with its hunks, where a deleted text and an added one that resembles it have become one pair."""
    shown = {number: pair for number, pair in enumerate(pairs) if not (pair[1] and pair[1].reason)}
    # A text that replaces something unreadable is compared with nothing, so that all of it is read.
    old = {number: before.text for number, (before, _) in shown.items() if before and before.text}
    new = {number: after.text for number, (_, after) in shown.items() if after}
    empty = git.line("hash-object", "-w", "--stdin") if (blank := _replacing(shown, old)) else ""
    left = dict(enumerate(pairs))
    for hunks in compare(git, old | dict.fromkeys(blank, empty), new, budget):
        yield pairs[hunks.old][0], pairs[hunks.new][1], hunks.text
        left.pop(hunks.old, None)
        left.pop(hunks.new, None)
    for before, after in left.values():
        yield before, after, ""


def _replacing(shown: dict[int, _Pair], old: dict[int, str]) -> list[int]:
    return [number for number, (before, after) in shown.items() if before and after and number not in old]


def _describe(prefix: bytes, before: _Side | None, after: _Side | None, hunks: str, budget: Budget) -> FileChange:
    sides = [side for side in (before, after) if side]
    old_path, path = as_text(prefix + sides[0].path), as_text(prefix + sides[-1].path)
    kind: Kind = "added" if not before else "deleted" if not after else "renamed" if old_path != path else "modified"
    reason = sides[-1].reason
    if before and after and not hunks and before.entry.oid != after.entry.oid and before.entry.mode == after.entry.mode:
        reason = reason or "withheld"  # Nothing changed but what is masked.
    old, new = (side.entry if side else None for side in (before, after))
    patch = "" if reason else write_patch(old_path, old, path, new, hunks)
    budget.spend(len(patch.encode()))
    return FileChange(path, old_path if kind == "renamed" else None, kind, patch, reason)
