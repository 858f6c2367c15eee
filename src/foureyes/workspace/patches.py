"""Has git compare texts that we chose, and writes the headers that name them.

The texts go into two flat trees, with numbers for names. So git sees no withheld file, no attribute or setting applies
to a name, and no name can confuse the parsing of its output.
"""

import json
import re
from collections.abc import Mapping
from typing import IO, cast

import msgspec

from foureyes.workspace import limits
from foureyes.workspace.entries import Entry
from foureyes.workspace.git import Git, GitError, finish, terminated
from foureyes.workspace.limits import ChangeTooLarge
from foureyes.workspace.text import as_text

_SETTINGS = ("diff.suppressBlankEmpty=false", "diff.indentHeuristic=true")
_OPTIONS = ("--patch", "--text", "--no-ext-diff", "--no-textconv", "--find-renames")


class Hunks(msgspec.Struct, frozen=True):
    """The names differ for a rename. An added or deleted text has the same on both sides."""

    old: int
    new: int
    text: str


class Budget:
    """The bytes of patch that a diff may still produce."""

    def __init__(self, limit: int | None) -> None:
        self._limit = limit
        self.left = limit

    def expect(self, size: int) -> None:
        if self.left is not None and size > self.left:
            raise ChangeTooLarge(
                f"The change is too large to review: its diff is over {self._limit:,} bytes. "
                "Review it in parts by naming paths, pass a nearer --base, or add generated files to .gitignore."
            )

    def spend(self, size: int) -> None:
        self.expect(size)
        if self.left is not None:
            self.left -= size


def compare(git: Git, old: Mapping[int, str], new: Mapping[int, str], budget: Budget) -> list[Hunks]:
    """The differences between two sets of blobs, by number. Blobs that are equal are left out."""
    if not old and not new:
        return []
    listings = (terminated(f"100644 blob {oid}\t{n:07}".encode() for n, oid in side.items()) for side in (old, new))
    trees = git.line("mktree", "-z", "--batch", "--missing", stdin=terminated(listings)).split()
    with git.using(*_SETTINGS).start("diff-tree", *_OPTIONS, f"-l{limits.MAX_RENAME_CANDIDATES}", *trees) as process:
        # Our headers replace git's, which take up to this much for a file.
        allowance = 200 * (len(old) + len(new))
        output = cast(IO[bytes], process.stdout).read(-1 if budget.left is None else budget.left + allowance + 1)
        budget.expect(len(output) - allowance)
        finish(process)
    return parse_patches(output)


def parse_patches(output: bytes) -> list[Hunks]:
    # Every line of content starts with a sign or a space, so none can pass for a header.
    lead, *parts = re.split(rb"(?m)^diff --git a/(\d+) b/(\d+)\n", output)
    if lead:
        raise GitError(f"git printed something unexpected: {lead[:200]!r}")
    sections = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    return [
        Hunks(int(old), int(new), as_text(b"".join(body.partition(b"\n@@ ")[1:])[1:])) for old, new, body in sections
    ]


def write_patch(old_path: str, old: Entry | None, path: str, new: Entry | None, hunks: str) -> str:
    before, after = _quoted(f"a/{old_path}"), _quoted(f"b/{path}")
    lines = [f"diff --git {before} {after}"]
    if old and new:
        if old.mode != new.mode:
            lines += [f"old mode {old.mode}", f"new mode {new.mode}"]
        if old_path != path:
            lines += [f"rename from {_quoted(old_path)}", f"rename to {_quoted(path)}"]
    elif new:
        lines.append(f"new file mode {new.mode}")
    elif old:
        lines.append(f"deleted file mode {old.mode}")
    if hunks:
        lines += [f"--- {before if old else '/dev/null'}", f"+++ {after if new else '/dev/null'}"]
    return "\n".join([*lines, hunks])


def _quoted(path: str) -> str:
    return json.dumps(path, ensure_ascii=False) if re.search(r'[\x00-\x1f"]', path) else path
