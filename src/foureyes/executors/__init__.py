"""Drive an editing agent, under supervision.

async with open_executor("claude", cwd) as agent:
    reply = await agent.send("Fix the typo in README.md", timeout=600)
"""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from foureyes.executors.executor import Executor, ExecutorError, Launch, Reply
from foureyes.executors.spec import Spec, parse
from foureyes.executors.step import AskPermission

__all__ = ["AskPermission", "Executor", "ExecutorError", "Reply", "check_executor", "open_executor"]


def check_executor(spec: str, *, codex: str | None = None) -> None:
    """Raise UsageError if `spec` names no executor, or a program that isn't there. Starts nothing."""
    parse(spec, codex)


@asynccontextmanager
async def open_executor(
    spec: str,
    cwd: Path,
    session: str | None = None,
    ask_permission: AskPermission | None = None,
    on_progress: Callable[[str], None] = lambda _: None,
    records: Path | None = None,
    *,
    codex: str | None = None,
) -> AsyncIterator[Executor]:
    """An agent that works in `cwd`, none of whose processes outlives the block.

    session: An earlier `Reply.session`. If the agent has lost it, it starts afresh, and `remembers` is false.
    ask_permission: Decides on anything but an edit inside `cwd`. Without it, every such request is refused.
    codex: The `codex` setting, for the preset of that name.
    """
    parsed = parse(spec, codex)
    executor = _driver(parsed)(Launch(spec, parsed.argv, cwd.resolve(), records), ask_permission, on_progress)
    try:
        await executor.open(session)
        yield executor
    finally:
        await executor.close()


def _driver(spec: Spec) -> type[Executor]:
    """Each is imported on use: the ACP SDK alone takes over half a second."""
    match spec.protocol:
        case "acp":
            from foureyes.executors.acp import AcpExecutor

            return AcpExecutor
        case "claude":
            from foureyes.executors.claude import ClaudeExecutor

            return ClaudeExecutor
        case "codex":
            from foureyes.executors.codex import CodexExecutor

            return CodexExecutor
        case "cmd":
            from foureyes.executors.command import CommandExecutor

            return CommandExecutor
