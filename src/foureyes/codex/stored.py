"""Threads as Codex keeps them on disk."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from foureyes.codex.errors import RpcError, ThreadBusy, ThreadLost
from foureyes.codex.lifecycle import Lifecycle
from foureyes.codex.wire import ThreadInfo, ThreadReply

# Codex gives all of these one code, so only the words tell them apart.
_GONE = ("no rollout found", "thread not found", "thread not loaded", "invalid session id", "invalid thread id")


@contextmanager
def about_thread(id: str) -> Iterator[None]:
    """Turn a refusal that is about the thread itself into ThreadLost or ThreadBusy."""
    try:
        yield
    except RpcError as error:
        if "already has an active writer" in error.message:
            raise ThreadBusy(f"Thread {id} is open in another Codex process. Close it there first.") from error
        if " is archived" in error.message:
            raise ThreadLost(f"Thread {id} is archived. Unarchive it first.") from error
        if error.message.startswith(_GONE):
            raise ThreadLost(f"Thread {id} does not exist. Start a new one.") from error
        raise


async def read(lifecycle: Lifecycle, id: str) -> ThreadInfo:
    with about_thread(id):
        return (await lifecycle.call("thread/read", {"threadId": id}, ThreadReply)).thread


async def archive(lifecycle: Lifecycle, id: str) -> None:
    await _put_away(lifecycle, id, partial(_move, lifecycle, "thread/archive", id, "no rollout found"))


async def unarchive(lifecycle: Lifecycle, id: str) -> None:
    # Only a thread that is not archived can be open, so one that has a writer is where it should be.
    with suppress(ThreadBusy):
        await _move(lifecycle, "thread/unarchive", id, "no archived rollout found")


async def delete(lifecycle: Lifecycle, id: str) -> None:
    with suppress(ThreadLost), about_thread(id):
        await _put_away(lifecycle, id, partial(lifecycle.call, "thread/delete", {"threadId": id}, object))


async def _put_away(lifecycle: Lifecycle, id: str, request: Callable[[], Awaitable[object]]) -> None:
    channel = lifecycle.current.router.channels.get(id) if lifecycle.current else None
    if channel and channel.settings.ephemeral:
        # Nothing is stored, and Codex would keep the thread loaded.
        await asyncio.shield(channel.close())
        return
    await request()
    if channel:
        # Codex says so too, but only after its reply.
        channel.unloaded()


async def _move(lifecycle: Lifecycle, method: str, id: str, not_there: str) -> None:
    with about_thread(id):
        try:
            await lifecycle.call(method, {"threadId": id}, object)
        except RpcError as error:
            if not error.message.startswith(not_there):
                raise
            # Codex says the same of a thread that was already moved, and of one that doesn't exist.
            await read(lifecycle, id)
