"""Codex as the editing agent: a writable thread in a process of its own, with the user's settings in force."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from foureyes.codex import Approval, Codex, CodexError, Thread, ThreadLost, events
from foureyes.codex.settings import ThreadOptions
from foureyes.executors.executor import Executor, ExecutorError
from foureyes.executors.step import Step


class CodexExecutor(Executor):
    async def _begin(self, session: str | None) -> None:
        launch = self._launch
        codex = await self._resources.enter_async_context(Codex(launch.argv, env=launch.env, records=launch.records))
        with self._explaining_failures():
            self._thread = await self._open_thread(codex, session)

    async def _open_thread(self, codex: Codex, session: str | None) -> Thread:
        cwd = self._launch.cwd
        projects = (await codex.request("config/read"))["config"].get("projects") or {}
        # Told nothing about a folder, Codex trusts it for good, by writing to the user's config.toml.
        config = {"projects": {str(cwd): {"trust_level": _trust(cwd, projects)}}}
        options = ThreadOptions(writable=True, config=config, on_approval=self._approve)
        if session:
            with suppress(ThreadLost):
                thread = await codex.resume_thread(session, cwd, **options)
                self.session = session
                return thread
        return await codex.start_thread(cwd, ephemeral=False, **options)

    async def _converse(self, prompt: str, step: Step) -> str:
        self.session, text = self._thread.id, ""
        with self._explaining_failures():
            # The step keeps the time, since only it knows how long the user took over a question.
            async for event in self._thread.stream(prompt, timeout=math.inf, silence=math.inf):
                match event:
                    case events.Message():
                        self._report(event.text)
                    case events.CommandStarted():
                        self._report(event.command)
                    case events.FilesChanged():
                        self._report(f"Changed {', '.join(event.paths)}")
                    case events.Completed():
                        text = event.text or ""
        return text

    async def _approve(self, approval: Approval) -> bool:
        action = f"Run {approval.command}" if approval.command else f"Change {', '.join(approval.paths)}"
        reason = f" ({approval.reason})" if approval.reason else ""
        return self._step is not None and await self._step.permit(f"{action} outside the sandbox{reason}")

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except (CodexError, OSError) as error:
            raise ExecutorError(f"The executor 'codex' failed. {error}") from error


def _trust(cwd: Path, projects: dict[str, dict[str, str]]) -> str:
    """The user's word on this folder, or on the repository that it is a worktree of. Without one, trust for now."""
    folders = [cwd, *cwd.parents]
    if (link := cwd / ".git").is_file():
        folders += (cwd / link.read_text(encoding="utf-8").removeprefix("gitdir:").strip()).resolve().parents
    levels = (projects.get(str(folder), {}).get("trust_level") for folder in folders)
    return next(filter(None, levels), "trusted")
