"""The two ways to start a child: for one block, or for as long as its owner likes."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from .child import Child
from .launching import DEFAULT_GRACE, Command, Launch
from .records import recover_folder
from .waiting import despite_cancellation, in_thread


async def start(
    argv: Sequence[str | os.PathLike[str]],
    *,
    cwd: str | os.PathLike[str] | None = None,
    env: Mapping[str, str] | None = None,
    grace: float = DEFAULT_GRACE,
    records: str | os.PathLike[str] | None = None,
    merge_stderr: bool = False,
    stdout: asyncio.Protocol | None = None,
    launched: Launch | None = None,
) -> Child:
    """Start a program and return its Child, which the caller must `stop()`.

    A failure raises the original OSError. Neither that nor a cancellation leaves anything behind.

    env: The whole environment; by default, ours.
    grace: Seconds from closing stdin to TERM, and again from TERM to KILL.
    records: A folder in which the tree is on record while it lives. What an earlier owner left there is swept
        first; while that fails, this raises CleanupUnconfirmed and starts nothing.
    merge_stderr: Send stderr to stdout.
    stdout: A protocol that gets the output in place of `child.stdout`.
    launched: An earlier `launch()`. It is taken over if it runs the same command, and otherwise discarded.
    """
    child = await create(partial(Command, argv, cwd, env, grace, merge_stderr), records, launched)
    await child.open(stdout)
    return child


async def create(
    describe: Callable[[], Command], records: str | os.PathLike[str] | None, launched: Launch | None
) -> Child:
    """The first half of `start`, for an owner that must hold the child even if opening and stopping it both fail."""
    tree = None
    try:
        command = describe()
        folder = None if records is None else Path(records).absolute()
        if folder is not None:
            await despite_cancellation(in_thread(partial(recover_folder, folder)))
        tree = launched.claim(command) if launched else None
    finally:
        if launched and not tree:
            await despite_cancellation(in_thread(launched.discard))
    return Child(tree or command.start(), command, folder)


@asynccontextmanager
async def spawn(
    argv: Sequence[str | os.PathLike[str]],
    *,
    cwd: str | os.PathLike[str] | None = None,
    env: Mapping[str, str] | None = None,
    grace: float = DEFAULT_GRACE,
    records: str | os.PathLike[str] | None = None,
    merge_stderr: bool = False,
    stdout: asyncio.Protocol | None = None,
    launched: Launch | None = None,
) -> AsyncIterator[Child]:
    """Like `start`, for one block. However the block ends, it is left only once the child's tree has been stopped."""
    child = await start(
        argv,
        cwd=cwd,
        env=env,
        grace=grace,
        records=records,
        merge_stderr=merge_stderr,
        stdout=stdout,
        launched=launched,
    )
    async with child:
        yield child
