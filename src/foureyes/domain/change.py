"""A change: where it starts, and what happened to each file."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

Unsent = Literal["binary", "withheld", "misnamed credential", "too large"]


class Base(Struct, frozen=True):
    """The tree that a change is measured from. `label` tells a person how it was chosen."""

    commit: str | None
    tree: str
    label: str


class FileChange(Struct, frozen=True):
    """One changed path, with its unified diff, or with the reason why that is not sent."""

    path: str
    old_path: str | None
    kind: str
    patch: str
    reason: Unsent | None = None


class FileStatus(Struct, frozen=True, omit_defaults=True):
    """Whether the Reviewer was sent a changed file."""

    path: str
    reviewed: bool
    reason: Unsent | None = None
    renamed_from: str | None = None


def account_for(changes: Iterable[FileChange]) -> tuple[FileStatus, ...]:
    return tuple(FileStatus(c.path, c.reason is None, c.reason, c.old_path) for c in changes)
