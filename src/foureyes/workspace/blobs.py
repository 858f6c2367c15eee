"""Reads blobs as they may be shown. Everything that leaves a tree passes through here."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, cast

import msgspec

from foureyes.domain.errors import FoureyesError
from foureyes.workspace import limits, names
from foureyes.workspace.content import why_unread
from foureyes.workspace.entries import SYMLINK, Entry
from foureyes.workspace.git import finish
from foureyes.workspace.repository import Repository
from foureyes.workspace.secrets import Secrets
from foureyes.workspace.storage import StandIn

# So many requests fit in the smallest pipe, so writing them never waits for us to read.
_REQUESTS_AT_ONCE = 60


class Blob(msgspec.Struct, frozen=True, gc=False):
    path: bytes
    entry: Entry
    shown: StandIn
    is_masked: bool


def read_blobs(repository: Repository, files: list[tuple[bytes, Entry]], secrets: Secrets) -> Iterator[Blob]:
    """One blob for each file, in order, and only one in memory at a time."""
    uncopied = missing(repository, set(os.listdir(repository.storage.stand_ins)) & {entry.oid for _, entry in files})
    stored = _contents(repository, [entry.oid for _, entry in files if entry.oid not in uncopied])
    for path, entry in files:
        content = repository.storage.stand_in(entry.oid) if entry.oid in uncopied else next(stored)
        shown = content
        if isinstance(content, str):
            if names.is_credential(path):
                shown = "withheld"
            elif content == "binary" and names.is_text(path):
                shown = "too large"  # Padding doesn't make source binary.
        elif entry.mode != SYMLINK:
            if names.is_credential(path):
                secrets.learn(content)
            shown = secrets.screen(path, content)
        if shown == "withheld" and names.is_text(path) and not names.is_credential(path):
            shown = "misnamed credential"  # Or source, of which a copy was given a credential's name.
        yield Blob(path, entry, shown, shown is not content or entry.oid in uncopied)


def credentials_first(files: Mapping[bytes, Entry]) -> list[tuple[bytes, Entry]]:
    """The order in which to read files, so that a credential is known before its copies are met."""
    return sorted(files.items(), key=lambda file: not names.is_credential(file[0]))


def missing(repository: Repository, oids: Iterable[str]) -> set[str]:
    """Those of the blobs that aren't on this disk. Unlike `cat-file`, this never asks a partial clone's remote."""
    if not (wanted := set(oids)):
        return wanted
    options = ("--objects", "--missing=allow-any", "--ignore-missing", "--stdin")
    return wanted - set(repository.git.line("rev-list", *options, stdin=_lines(wanted)).split())


def _contents(repository: Repository, oids: list[str]) -> Iterator[StandIn]:
    unread = deque(oids)
    while unread:
        with repository.git.start("cat-file", "--batch") as process:
            requests, replies = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
            asked = 0
            while unread:
                if not asked:
                    asked = min(len(unread), _REQUESTS_AT_ONCE)
                    requests.write(_lines(unread[number] for number in range(asked)))
                    requests.flush()
                oid, header = unread.popleft(), replies.readline().split()
                asked -= 1
                if not header:
                    finish(process)
                if header[1:2] != [b"blob"]:
                    raise _gone(repository, oid)
                if (size := int(header[2])) > limits.MAX_FILE_BYTES:
                    yield why_unread(replies.read(min(size, limits.BINARY_SAMPLE_BYTES)))
                    break  # Starting another git is quicker than reading past it.
                content = replies.read(size)
                if replies.read(1) != b"\n":
                    raise _gone(repository, oid)
                yield content


def _gone(repository: Repository, oid: str) -> FoureyesError:
    repository.storage.forget()
    return FoureyesError(f"The git object {oid} is gone, perhaps through git gc. Try again; if it stays, run git fsck.")


def _lines(oids: Iterable[str]) -> bytes:
    return "".join(f"{oid}\n" for oid in oids).encode()
