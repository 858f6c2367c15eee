"""The entries of trees and indexes, and the formats in which git prints and takes them."""

import re
from collections.abc import Iterator, Mapping

import msgspec

from foureyes.workspace.git import GitError, terminated

FOLDER, REGULAR, EXECUTABLE, SYMLINK, GITLINK = "040000", "100644", "100755", "120000", "160000"


class Entry(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A file, link or nested repository. Our gitlinks name a tree when the nested repository has uncommitted work."""

    mode: str
    oid: str


class Delta(msgspec.Struct, frozen=True, gc=False):
    """One path that differs. A side is None where the path doesn't exist."""

    path: bytes
    old: Entry | None
    new: Entry | None


def parse_listing(output: bytes) -> dict[bytes, Entry]:
    """Reads `ls-tree -z` or `ls-files --stage -z`."""
    rows = _rows(rb"(\d{6}) (?:blob |tree |commit )?([0-9a-f]+)(?: \d)?\t([^\0]+)\0", output)
    return {path: Entry(mode.decode(), oid.decode()) for mode, oid, path in rows}


def parse_deltas(output: bytes) -> list[Delta]:
    """Reads a `--raw -z` diff that has no renames."""
    rows = _rows(rb":(\d{6}) (\d{6}) ([0-9a-f]+) ([0-9a-f]+) [ADMTU]\0([^\0]+)\0", output)
    return [Delta(path, _side(old_mode, old), _side(new_mode, new)) for old_mode, new_mode, old, new, path in rows]


def index_info(entries: Mapping[bytes, Entry | None], empty_tree: str) -> bytes:
    """Input for `update-index -z --index-info`. Removals go first, so that a folder can take a file's place."""
    removal = b"0 " + b"0" * len(empty_tree) + b"\t"
    removed = [removal + path for path, entry in entries.items() if entry is None]
    return terminated(removed + [f"{e.mode} {e.oid}\t".encode() + path for path, e in entries.items() if e])


def _side(mode: bytes, oid: bytes) -> Entry | None:
    return None if mode == b"000000" else Entry(mode.decode(), oid.decode())


def _rows(pattern: bytes, output: bytes) -> Iterator[tuple[bytes, ...]]:
    # Skipping what doesn't match would drop a path from the review.
    match, position = re.compile(pattern).match, 0
    while position < len(output):
        if not (row := match(output, position)):
            raise GitError(f"git printed something unexpected: {output[position : position + 200]!r}")
        yield row.groups()
        position = row.end()
