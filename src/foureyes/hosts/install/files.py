"""Change our part of a file that belongs to the user, and nothing else about it."""

import difflib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from foureyes.domain.errors import FoureyesError, UsageError

T = TypeVar("T")

BOM = "\ufeff"
FOLDERS_WE_MAKE = {"foureyes", "skills", ".claude", ".codex", ".dsh"}


@dataclass(frozen=True)
class File:
    """Both functions take the file's text, which is empty if there is no file, and raise ValueError if it's broken."""

    path: Path
    rewrite: Callable[[str], str]
    our_part: Callable[[str], str]


@dataclass(frozen=True)
class Edit:
    """A change to one file. The diff is of our part alone, since the lines around it may hold the user's secrets."""

    path: Path
    diff: str


def apply(files: Iterable[File], dry_run: bool) -> list[Edit]:
    """Work out every change before making any, so that one broken file leaves them all alone."""
    planned = [plan for file in files if (plan := _plan(file))]
    if not dry_run:
        for edit, content in planned:
            try:
                _store(edit.path, content)
            except OSError as error:
                raise FoureyesError(f"Can't write {edit.path}: {error.strerror}. Fix that and run it again.") from error
    return [edit for edit, _ in planned]


def read(path: Path, interpret: Callable[[str], T]) -> T:
    """Give `interpret` the file's text, without its BOM."""
    return _read_exactly(path, lambda saved: interpret(saved.removeprefix(BOM)))


def _read_exactly(path: Path, interpret: Callable[[str], T]) -> T:
    try:
        return interpret(path.read_bytes().decode() if path.exists() else "")
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UsageError(f"Can't use {path}: {cause}. Nothing was changed. Fix the file and run it again.") from error


def _plan(file: File) -> tuple[Edit, str] | None:
    def plan(saved: str) -> tuple[Edit, str] | None:
        bom = BOM if saved.startswith(BOM) else ""
        newline = "\r\n" if 0 < saved.count("\n") == saved.count("\r\n") else "\n"
        before = saved.removeprefix(BOM).replace(newline, "\n")
        after = file.rewrite(before)
        if after == before:
            return None
        if saved and not os.access(file.path, os.W_OK):
            raise ValueError("it is read-only")
        old, new = (file.our_part(text).splitlines() for text in (before, after))
        diff = difflib.unified_diff(old, new, str(file.path), str(file.path), lineterm="")
        return Edit(file.path, "\n".join(diff) + "\n"), bom + after.replace("\n", newline)

    return _read_exactly(file.path, plan)


def _store(path: Path, content: str) -> None:
    if content.removeprefix(BOM).strip() in ("", "{}") and not path.is_symlink():
        _delete(path)
    else:
        _replace(path.resolve(), content.encode())


def _delete(path: Path) -> None:
    path.unlink()
    with suppress(OSError):  # The first folder that holds something else stays.
        while (path := path.parent).name in FOLDERS_WE_MAKE:
            path.rmdir()


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(descriptor)
        if path.exists():
            shutil.copymode(path, draft)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
