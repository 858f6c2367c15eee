"""What a cleanup established."""

from dataclasses import dataclass
from typing import Literal

Grade = Literal["proven", "swept", "unconfirmed"]

MAX_NAMED_SURVIVORS = 10


@dataclass(frozen=True)
class Member:
    """One process of a tree, as a receipt names it."""

    pid: int
    name: str

    def __str__(self) -> str:
        # A process chooses its own name, which may hold terminal escapes.
        return f"{''.join(filter(str.isprintable, self.name))} (pid {self.pid})"


@dataclass(frozen=True)
class Receipt:
    """How sure it is that a process tree is gone.

    `proven`: the kernel says that the tree is empty.
    `swept`: every known process is gone, and a scan finds no more.
    `unconfirmed`: something survived, or `reason` says why nobody can tell.
    """

    grade: Grade
    killed: tuple[Member, ...] = ()
    survivors: tuple[Member, ...] = ()
    reason: str | None = None


class CleanupUnconfirmed(Exception):
    """A process tree may still be running. It stays owned, and its cleanup can be tried again."""

    def __init__(self, receipt: Receipt) -> None:
        super().__init__(receipt)
        self.receipt = receipt

    def __str__(self) -> str:
        survivors = self.receipt.survivors
        if not survivors:
            return (
                f"Can't confirm that an earlier process is gone: {self.receipt.reason}. "
                "If you know that it is, discard its record with `foureyes doctor`."
            )
        names = ", ".join(map(str, survivors[:MAX_NAMED_SURVIVORS]))
        if len(survivors) > MAX_NAMED_SURVIVORS:
            names += f" and {len(survivors) - MAX_NAMED_SURVIVORS} more"
        return (
            f"Still running after being killed: {names}. "
            "End them and try again, or discard their record with `foureyes doctor`."
        )


def confirmed(receipt: Receipt) -> Receipt:
    """Return the receipt, or raise if it is unconfirmed."""
    if receipt.grade == "unconfirmed":
        raise CleanupUnconfirmed(receipt)
    return receipt
