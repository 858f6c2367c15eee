"""A defect that the Reviewer reported, and what has happened to it since."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Severity = Literal["critical", "high", "medium", "low"]
State = Literal["open", "fixed", "withdrawn", "waived"]
Step = Literal["opened", "carried", "upheld", "disputed", "fixed", "withdrawn", "waived", "reopened"]

RANK: dict[Severity, int] = {"critical": 3, "high": 2, "medium": 1, "low": 0}


class Excerpt(Struct, frozen=True):
    """The lines around a finding. `start` is the number of the first."""

    start: int
    lines: tuple[str, ...]


class Moment(Struct, frozen=True):
    """One step in a finding's history. A dispute or a waiver has the number of the round before it."""

    round: int
    step: Step
    text: str = ""


class Finding(Struct, frozen=True, kw_only=True):
    id: str
    severity: Severity
    blocking: bool
    state: State = "open"
    file: str
    line: int | None
    title: str
    body: str
    located: bool = True  # False: the tree has no such file or line
    excerpt: Excerpt | None = None
    fingerprint: str = ""  # the same in every round and workflow
    history: tuple[Moment, ...] = ()

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Anchor(Struct, frozen=True):
    """A piece of the change that a finding was raised against. With no text, it is the deletion of the file."""

    base: str
    path: str
    text: str


class Entry(Finding, frozen=True, kw_only=True):
    """A finding in the ledger. Here `blocking` says whether it blocks for as long as it is open."""

    anchors: tuple[Anchor, ...]  # while one of these is in a tree, the finding's code is there
    late: bool = False  # minor, and first seen in code that an earlier round had let through
    open_in: tuple[str, ...] = ()  # the trees in which a round left it open

    @property
    def blocks(self) -> bool:
        return self.blocking and self.state == "open"

    def public(self) -> Finding:
        finding = Finding(**{name: getattr(self, name) for name in Finding.__struct_fields__})
        return replace(finding, blocking=self.blocks)
