"""A running child, as asyncio sees it."""

import asyncio
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Self

from .launching import Command, Tree
from .receipt import Receipt, confirmed
from .records import Record, discard_record, record_path
from .stderr import StderrTail
from .waiting import despite_cancellation, in_thread, mark_read

# How long output may go on arriving after an exit, when someone else holds the pipe.
DRAIN_SECONDS = 0.25
# How long a line `child.stdout.readline()` takes, and how much unread output is buffered before the child must wait.
READER_LIMIT = 2**20


class Child:
    """A process and everything that descends from it. Made by `spawn` or `start`.

    When the root process exits, the rest of the tree is retired at once. `stop()` is still due, for the receipt.
    """

    stdin: asyncio.StreamWriter

    def __init__(self, tree: Tree, command: Command, records: Path | None) -> None:
        self.pid = 0
        self.stdout = asyncio.StreamReader(READER_LIMIT)
        self.stderr = StderrTail()
        self._tree = tree
        self._command = command
        self._record = None if records is None else record_path(records, tree.marker)
        self._stdin: asyncio.WriteTransport | None = None
        self._stdout: asyncio.ReadTransport | None = None
        self._outputs_closed: list[asyncio.Future[None]] = []
        self._started: asyncio.Future[int] | None = None
        self._exited: asyncio.Future[int] | None = None
        self._stopped: asyncio.Task[Receipt] | None = None

    async def wait(self) -> int:
        """Return the root's exit code, or minus its signal, once its last output has had a moment to arrive."""
        assert self._exited is not None
        code = await asyncio.shield(self._exited)
        await self._drain()
        return code

    async def stop(self) -> Receipt:
        """Close stdin, then TERM, then KILL the tree, and return the receipt.

        All callers share one cleanup, which goes on if they are cancelled. If it raises CleanupUnconfirmed, the next
        call tries again. Output that is still in the pipe because its reader has paused is dropped.
        """
        return await asyncio.shield(self._stopping())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await despite_cancellation(self._stopping())

    async def open(self, protocol: asyncio.Protocol | None) -> None:
        """Connect the pipes of a child from `create`, and wait for the program to run. On any failure, stop it."""
        try:
            await self._connect(protocol)
        except BaseException as error:
            try:
                await despite_cancellation(self._stopping())
            except Exception as cleanup_error:
                error.add_note(str(cleanup_error))
            raise

    async def _connect(self, protocol: asyncio.Protocol | None) -> None:
        loop = asyncio.get_running_loop()
        self._started = in_thread(self._tree.wait_started)
        self._started.add_done_callback(self._watch_exit)
        if self._tree.stderr is not None:
            self._outputs_closed.append(in_thread(partial(self.stderr.drain, self._tree.stderr)))
        self._save_record()

        flow = asyncio.StreamReaderProtocol(asyncio.StreamReader())
        self._stdin, _ = await loop.connect_write_pipe(lambda: flow, self._tree.stdin)
        self.stdin = asyncio.StreamWriter(self._stdin, flow, None, loop)
        if protocol is not None:
            self.stdout.feed_eof()
        relay = Relay(protocol or asyncio.StreamReaderProtocol(self.stdout))

        self.pid = await asyncio.shield(self._started)
        self._save_record()
        self._stdout, _ = await loop.connect_read_pipe(lambda: relay, self._tree.stdout)
        self._outputs_closed.append(relay.closed)

    def _watch_exit(self, started: asyncio.Future[int]) -> None:
        if started.exception() is None:
            self._exited = in_thread(self._tree.wait_exited)

    def _stopping(self) -> asyncio.Task[Receipt]:
        task = self._stopped
        if task is None or (task.done() and (task.cancelled() or task.exception())):
            if self._stdin is None:
                self._tree.stdin.close()
            else:
                self._stdin.close()
            # A thread does the work, so not even the end of the event loop can leave it half done.
            task = self._stopped = asyncio.create_task(self._close_after(in_thread(self._retire)))
            task.add_done_callback(mark_read)
        return task

    def _retire(self) -> Receipt:
        receipt = self._tree.retire(self._command.grace)
        # A full disk mustn't hide the receipt. A record left as it was is recovered once we are gone.
        with suppress(OSError):
            if receipt.grade == "unconfirmed":
                self._save_record(unconfirmed=True)
            elif self._record is not None:
                discard_record(self._record)
        return receipt

    async def _close_after(self, retired: asyncio.Future[Receipt]) -> Receipt:
        receipt = confirmed(await despite_cancellation(retired))
        self.stderr.stop_retrying()
        if self._started is not None:
            await asyncio.wait([self._started])
        if self._exited is not None:
            await asyncio.wait([self._exited])
        await self._drain()
        if self._stdin is not None and self._stdin.get_write_buffer_size():
            self._stdin.abort()
        (self._stdout or self._tree.stdout).close()
        await asyncio.sleep(0)  # Transports close their pipes on the loop's next turn.
        return receipt

    async def _drain(self) -> None:
        if still_open := [closed for closed in self._outputs_closed if not closed.done()]:
            await asyncio.wait(still_open, timeout=DRAIN_SECONDS)

    def _save_record(self, *, unconfirmed: bool = False) -> None:
        if self._record is not None:
            record = Record.ours(self._command.argv[0], self._tree.marker, self._tree.keepers, self._tree.members)
            record.unconfirmed = unconfirmed
            record.save(self._record)


class Relay(asyncio.Protocol):
    """Passes stdout on to its consumer, and notes when it has closed."""

    def __init__(self, consumer: asyncio.Protocol) -> None:
        self._consumer = consumer
        self.closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._consumer.connection_made(transport)

    def data_received(self, data: bytes) -> None:
        self._consumer.data_received(data)

    def eof_received(self) -> None:
        self._consumer.eof_received()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set_result(None)
        self._consumer.connection_lost(exc)
