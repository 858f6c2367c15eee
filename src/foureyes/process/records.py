"""Records of running trees, from which a later start can finish a cleanup that their owner couldn't."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import msgspec

from .identity import Instances, birth_of, current_boot, current_namespace, is_alive
from .receipt import Receipt, confirmed

SUFFIX = ".tree"

Pid = Annotated[int, msgspec.Meta(gt=0, lt=2**31)]
Birth = Annotated[str, msgspec.Meta(pattern=r"^\d+(/\d+)?$")]


class Record(msgspec.Struct):
    """All that is needed to find one tree again."""

    program: str
    platform: str
    boot: str
    namespace: str
    owner: tuple[Pid, Birth]
    marker: Annotated[str, msgspec.Meta(pattern=r"^FOUREYES_TREE_[0-9A-F]+$")]
    keepers: dict[Pid, Birth]
    members: dict[Pid, Birth]
    # Its cleanup has failed once, so the next start retries it although the owner lives.
    unconfirmed: bool = False

    @classmethod
    def ours(cls, program: str, marker: str, keepers: Instances, members: Instances) -> Self:
        owner = (os.getpid(), birth_of(os.getpid()) or "")
        name = os.fsencode(os.path.basename(program)).decode(errors="replace")
        return cls(name, sys.platform, current_boot(), current_namespace(), owner, marker, keepers, members)

    def save(self, path: Path) -> None:
        """Replace the file in one step, so that no reader sees half of it."""
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.urandom(4).hex()}")
        try:
            draft.write_bytes(msgspec.json.encode(self))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    @property
    def before_reboot(self) -> bool:
        return self.platform == sys.platform and self.boot != current_boot()

    @property
    def flaw(self) -> str | None:
        """Why these identities can't be acted on."""
        if self.platform != sys.platform:
            return "was written on another kind of system"
        if self.namespace != current_namespace():
            return "was written in another container"
        if not self.keepers and not self.members and sys.platform != "win32":  # A job needs no keeper.
            return "names no process"
        if self.owner in (*self.keepers.items(), *self.members.items()):
            return "names its owner as its own descendant"
        return None

    @property
    def in_use(self) -> bool:
        """Whether a living owner still looks after the tree."""
        if self.unconfirmed or self.before_reboot or self.flaw:
            return False
        try:
            return is_alive(*self.owner)
        except PermissionError:  # We may inspect our own processes, so the pid has passed to another user's.
            return False


@dataclass(frozen=True)
class Leftover:
    """A record whose owner is dead or whose cleanup failed. An unreadable one has no program and no pids."""

    path: Path
    program: str | None
    pids: tuple[int, ...]


def record_path(folder: Path, marker: str) -> Path:
    return folder / (marker.rpartition("_")[2].lower() + SUFFIX)


def list_leftovers(folder: Path) -> list[Leftover]:
    """The records in this folder, and in those below it, that no living owner looks after. Changes nothing."""
    return _leftovers_among(sorted(folder.rglob(f"*{SUFFIX}")))


def recover_record(path: Path) -> Receipt:
    """End what is left of a leftover's tree, and delete its record unless the receipt is unconfirmed. Blocks."""
    try:
        record = _load(path)
    except FileNotFoundError:
        return Receipt("swept")  # Someone else has just recovered it.
    if record is None:
        return Receipt("unconfirmed", reason=f"its record {path} is damaged")
    if record.before_reboot:
        receipt = Receipt("proven")
    elif record.flaw:
        return Receipt("unconfirmed", reason=f"its record {path} {record.flaw}")
    elif record.in_use:
        return Receipt("unconfirmed", reason=f"its owner (pid {record.owner[0]}) is still running")
    else:
        from .sweep import Sweep

        receipt = Sweep(record.marker, record.keepers, record.members).run(grace=0)
    if receipt.grade == "unconfirmed":
        record.save(path)  # With the members that the sweep found.
    else:
        discard_record(path)
    return receipt


def discard_record(path: Path) -> None:
    """Forget a tree, whatever became of it."""
    path.unlink(missing_ok=True)


def recover_folder(folder: Path) -> None:
    """Recover each leftover in this very folder, and raise CleanupUnconfirmed if one remains. Blocks."""
    leftovers = _leftovers_among(sorted(folder.glob(f"*{SUFFIX}")))
    for receipt in [recover_record(leftover.path) for leftover in leftovers]:
        confirmed(receipt)


def _leftovers_among(paths: list[Path]) -> list[Leftover]:
    leftovers = []
    for path in paths:
        try:
            record = _load(path)
        except FileNotFoundError:
            continue
        if record is None:
            leftovers.append(Leftover(path, None, ()))
        elif not record.in_use:
            leftovers.append(Leftover(path, record.program, tuple(record.members)))
    return leftovers


def _load(path: Path) -> Record | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Record)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
