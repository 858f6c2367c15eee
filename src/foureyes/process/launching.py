"""The synchronous first step of a spawn, for a program that wants its child to start while its own imports run."""

from __future__ import annotations

import os
import sys

if sys.platform == "win32":
    from .windows import Tree as Tree
else:
    from .unix import Tree as Tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from .receipt import Receipt

    StrPath = str | os.PathLike[str]

DEFAULT_GRACE = 1.0
MAX_GRACE = 86_400


class Command:
    """What to run and how, checked before anything starts.

    `first_input` is put in the program's stdin before it starts, so it must fit in a pipe: 4 KiB at most.
    """

    def __init__(
        self,
        argv: Sequence[StrPath],
        cwd: StrPath | None,
        env: Mapping[str, str] | None,
        grace: float,
        merge_stderr: bool,
        first_input: bytes = b"",
    ) -> None:
        if isinstance(argv, str | bytes):
            raise TypeError("argv must be a list of arguments, not one string")
        self.argv = [os.fspath(argument) for argument in argv]
        self.cwd = None if cwd is None else os.fspath(cwd)
        self.env = dict(os.environ if env is None else env)
        self.grace = grace
        self.merge_stderr = merge_stderr
        self.first_input = first_input
        if not self.argv or not self.argv[0]:
            raise ValueError("argv must begin with the program to run")
        if any(b"\0" in os.fsencode(text) for text in (*self.argv, *self.env, *self.env.values())):
            raise ValueError("arguments and environment variables can't hold a NUL character")
        if any(not name or "=" in name[1:] for name in self.env):
            raise ValueError("the name of an environment variable can't be empty or hold '='")
        if not 0 <= grace <= MAX_GRACE:
            raise ValueError(f"grace must be between 0 and {MAX_GRACE} seconds, not {grace}")

    def start(self) -> Tree:
        # The marker is a variable's name, so a tree within a tree carries both.
        return Tree(self, f"FOUREYES_TREE_{os.urandom(12).hex().upper()}")


class Launch:
    """A tree that is already starting. `spawn(..., launched=this)` takes it over; otherwise `discard` it."""

    def __init__(self, command: Command) -> None:
        self._offered = vars(command)
        self._tree: Tree | None = command.start()

    def claim(self, command: Command) -> Tree | None:
        """Hand the tree over, once, if it runs exactly this command."""
        if vars(command) != self._offered:
            return None
        tree, self._tree = self._tree, None
        return tree

    def discard(self) -> Receipt | None:
        """Kill the tree and return the receipt, or None if it was taken over or discarded before. Blocks."""
        self._offered = {}  # Even if it survives, it is of no more use.
        if (tree := self._tree) is None:
            return None
        from .receipt import confirmed

        tree.abandon_streams()
        receipt = confirmed(tree.retire(0))
        self._tree = None
        return receipt


def launch(
    argv: Sequence[StrPath],
    *,
    cwd: StrPath | None = None,
    env: Mapping[str, str] | None = None,
    grace: float = DEFAULT_GRACE,
    merge_stderr: bool = False,
) -> Launch:
    """Begin to start a program, and return without waiting for it. Its tree dies with this process in any case."""
    return Launch(Command(argv, cwd, env, grace, merge_stderr))
