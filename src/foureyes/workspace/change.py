"""What a diff returns, and how paths and content become text."""

import os
import re
from typing import Literal

import msgspec

from foureyes.domain.errors import UsageError

Kind = Literal["added", "modified", "deleted", "renamed"]
Reason = Literal["binary", "withheld", "too large"]


class FileChange(msgspec.Struct, frozen=True):
    """One changed path. It has either a unified diff with its header, or the reason why there is none."""

    path: str
    old_path: str | None
    kind: Kind
    patch: str
    reason: Reason | None = None


class ChangeTooLarge(UsageError):
    """The change is past a stated limit."""


def as_text(data: bytes) -> str:
    r"""Valid text, in which a NUL or a byte outside UTF-8 is spelled like `\xe9`."""
    return data.decode(errors="backslashreplace").replace("\0", "\\x00")


def path_bytes(path: str) -> bytes:
    """The name in git of a path that came from the file system or from `as_text`."""
    return re.sub(rb"\\x([89a-f][0-9a-f])", lambda escape: bytes.fromhex(escape[1].decode()), os.fsencode(path))
