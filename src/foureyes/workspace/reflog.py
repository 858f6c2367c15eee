"""Tells the commits that were made here from those that arrived."""

import re

from foureyes.workspace.git import Git
from foureyes.workspace.text import path_bytes

# Reflog entries that move a branch to a commit that existed. Any other made its commit: that errs towards reviewing.
_ARRIVAL = re.compile(
    r"(?:branch|checkout|clone|fetch|reset)\b|initial pull|push$"
    # A step of a rebase ends in the subject of its commit, which may say anything.
    r"|(?:merge|pull|rebase)\b(?!.* \(\w+\): ).*: (?:fast-forward(?: \(.*)?|storing head)$"
    r"|(?:pull|rebase)\b[^:]*\((?:start|abort|reset)\):|[^:]*(?:\(finish\)|finished): returning to ",
    re.IGNORECASE,
)
# A branch's reflog has one entry for a whole rebase.
_REBASE = re.compile(r"[^:]*(?:\(finish\)|finished): refs/\S+ onto ([0-9a-f]+)")


def newest_own_commit(git: Git, branch: str | None, old: str | None, new: str) -> str | None:
    """With no reflog, every commit counts as made here."""
    since = [f"^{old}"] if old else []
    if not (commits := _first_parents(git, [new, *since])):
        return None
    ref = path_bytes(f"refs/heads/{branch}" if branch else "HEAD")
    reflog = git.line("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", ref, "--", ok=(0, 128))
    if not reflog:
        return next(iter(commits))

    own, rebases = set(), []
    for entry in reflog.split("\n"):
        oid, _, message = entry.partition(" ")
        if rebase := _REBASE.fullmatch(message):
            rebases.append((oid, rebase[1]))
        elif not _ARRIVAL.match(message):
            own.add(oid)
    parents = _first_parents(git, [*(tip for tip, _ in rebases), *since]) if rebases else {}
    for oid, onto in rebases:
        while oid != onto and oid in parents:
            own.add(oid)
            oid = parents[oid]
    return next((oid for oid in commits if oid in own), None)


def _first_parents(git: Git, revisions: list[str]) -> dict[str, str]:
    """The commits of a range, each before its parents."""
    options = ("--parents", "--topo-order", "--ignore-missing", "--stdin")
    lines = git.line("rev-list", *options, stdin="\n".join([*revisions, ""]).encode()).splitlines()
    return {oid: parents.partition(" ")[0] for oid, _, parents in (line.partition(" ") for line in lines)}
