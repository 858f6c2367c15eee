"""What every tool call has: a deadline, progress, errors in words, and a session that it comes from."""

import asyncio
import itertools
import os
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

from foureyes.domain.errors import UsageError
from foureyes.domain.progress import Progress
from foureyes.domain.text import one_line
from foureyes.hosts.failures import in_words
from foureyes.hosts.sessions import callers
from foureyes.workflow.project import Project

CALL_SECONDS = 45  # dsh gives up at 60
HEARTBEAT_SECONDS = 10  # Claude Code gives up on a call that is silent for long


class Call:
    def __init__(self, context: Context, path: str, session: str) -> None:
        self._context = context
        self._path = path
        self._session = session
        self._latest = "Working"
        self._has_news = asyncio.Event()

    def watch(self, progress: Progress) -> None:
        self._latest = progress.text
        self._has_news.set()

    def open(self) -> Project:
        """The project of the session that calls, which is the one that its gate uses. With no session, the folder's."""
        with ExitStack() as on_failure:
            project = on_failure.enter_context(Project(os.path.expanduser(self._path or "."), by_agent=True))
            sessions = callers(project.store, self._host_names())
            if self._session and len(sessions) > 1:
                sessions = [each for each in sessions if each.id == self._session] or sessions
            if self._path:
                sessions = [each for each in sessions if each.root == project.root]
            if len(sessions) > 1:
                raise UsageError(
                    "This server has several sessions, and its host doesn't say which one is calling. Call again "
                    "with `path`, and with `session` set to what `echo $DSH_SESSION_ID` prints in your shell."
                )
            if sessions:
                project.session = sessions[0].id
                project.path = project.path if self._path else Path(sessions[0].root)
            on_failure.pop_all()
        return project

    @asynccontextmanager
    async def in_time(self) -> AsyncIterator[None]:
        """Leaves the block quietly at the deadline."""
        reporter = asyncio.create_task(self._report())
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(CALL_SECONDS):
                    yield
        except Exception as error:  # the SDK would say no more than that the tool failed
            raise ToolError(one_line(in_words(error), 2000)) from error
        finally:
            reporter.cancel()

    def _host_names(self) -> list[str]:
        """Codex names the session in each call. Claude Code names its first one, which `/clear` replaces."""
        meta = self._context.request_context.meta or {}
        name = meta.get("threadId") or os.environ.get("CLAUDE_CODE_SESSION_ID")
        return [str(name)] if name else []

    async def _report(self) -> None:
        for count in itertools.count(1):
            with suppress(TimeoutError):
                async with asyncio.timeout(HEARTBEAT_SECONDS):
                    await self._has_news.wait()
            self._has_news.clear()
            await self._context.report_progress(count, message=self._latest)
