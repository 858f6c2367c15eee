"""The private folder of one workspace, which its nested repositories share.

    root        the workspace's path
    lock        held by a snapshot and by pruning
    objects/    the loose git objects that snapshots add
    stand-ins/  by blob id, what we keep in place of a blob that must not be copied
    memos/      the last snapshot, and what shows whether it still holds
    secrets     digests of the credentials seen so far
    tmp/

Files are replaced whole or appended to, and indexes last for one call, so a kill leaves nothing to repair.
"""

import os
from contextlib import AbstractContextManager
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import msgspec

from foureyes.domain.change import Unsent
from foureyes.workspace.locks import locked, temporary_folder

# Why a blob wasn't copied, or its content with the secrets masked.
StandIn = Unsent | bytes


class Memo(msgspec.Struct):
    tree: str


M = TypeVar("M", bound=Memo)


def name_for(path: Path) -> str:
    return sha256(os.fsencode(path)).hexdigest()[:24]


class Storage:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.state = folder.parent.parent
        self.root = folder / "root"
        self.objects = folder / "objects"
        self.stand_ins = folder / "stand-ins"
        self.memos = folder / "memos"
        self.secrets = folder / "secrets"
        self.tmp = folder / "tmp"

    @classmethod
    def open(cls, state: Path, root: Path) -> "Storage":
        storage = cls(state / "snapshots" / name_for(root))
        if not storage.root.exists():
            folders = (storage.objects, storage.stand_ins, storage.memos, storage.tmp)
            for folder in (state, storage.folder.parent, storage.folder, *folders):
                folder.mkdir(0o700, parents=True, exist_ok=True)
            storage._replace(storage.root, os.fsencode(root))
        return storage

    @classmethod
    def all(cls, state: Path) -> list["Storage"]:
        return [cls(root.parent) for root in state.glob("snapshots/*/root")]

    def lock(self) -> AbstractContextManager[None]:
        return locked(self.folder / "lock")

    def scratch(self) -> AbstractContextManager[Path]:
        return temporary_folder(self.tmp)

    def recall(self, name: str, kind: type[M]) -> M | None:
        try:
            return msgspec.msgpack.decode((self.memos / name).read_bytes(), type=kind)
        except (FileNotFoundError, msgspec.DecodeError):
            return None

    def remember(self, name: str, memo: Memo) -> None:
        self._replace(self.memos / name, msgspec.msgpack.encode(memo))

    def forget(self) -> None:
        """Makes the next snapshot read the working tree afresh."""
        for name in os.listdir(self.memos):
            if memo := self.recall(name, Memo):
                self.remember(name, memo)  # Only its tree, which pruning still has to spare.

    def stand_in(self, oid: str) -> StandIn:
        stand_in: StandIn = msgspec.msgpack.decode((self.stand_ins / oid).read_bytes())
        return stand_in

    def keep_stand_in(self, oid: str, stand_in: StandIn) -> None:
        # Masked content wins, or source could be hidden by saving a copy of it as `.env`.
        if isinstance(stand_in, bytes) or not (self.stand_ins / oid).exists():
            self._replace(self.stand_ins / oid, msgspec.msgpack.encode(stand_in))

    def keep_object(self, oid: str, compressed: bytes) -> None:
        if not (file := self.objects / oid[:2] / oid[2:]).exists():
            file.parent.mkdir(exist_ok=True)
            self._replace(file, compressed)

    def _replace(self, file: Path, content: bytes) -> None:
        with self.scratch() as scratch:
            (scratch / "new").write_bytes(content)
            os.replace(scratch / "new", file)
