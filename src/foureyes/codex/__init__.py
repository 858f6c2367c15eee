"""A client of Codex's App Server that never leaks or hangs.

    async with Codex() as codex:
        thread = await codex.start_thread(cwd=path)
        answer = await thread.run("What does this project do?")

Names load on first use, so that `find_codex` and `launch_codex` work without asyncio.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .asking import Approval, Question
    from .client import Codex
    from .errors import (
        CodexError,
        CodexNotFound,
        CodexTooOld,
        ConnectionLost,
        InvalidAnswer,
        NotReadOnly,
        ProcessExited,
        RequestTimeout,
        RpcError,
        Stopped,
        ThreadBusy,
        ThreadLost,
        TurnFailed,
        TurnInterrupted,
        TurnTimeout,
    )
    from .events import (
        CommandFinished,
        CommandStarted,
        Completed,
        Event,
        FilesChanged,
        Message,
        MessageDelta,
        RateLimits,
        RateWindow,
        Reasoning,
        Retrying,
        Usage,
    )
    from .locate import find_codex
    from .program import launch_codex
    from .thread import Thread
    from .wire import Account, Model, ThreadInfo

__all__ = [
    "Account",
    "Approval",
    "Codex",
    "CodexError",
    "CodexNotFound",
    "CodexTooOld",
    "CommandFinished",
    "CommandStarted",
    "Completed",
    "ConnectionLost",
    "Event",
    "FilesChanged",
    "InvalidAnswer",
    "Message",
    "MessageDelta",
    "Model",
    "NotReadOnly",
    "ProcessExited",
    "Question",
    "RateLimits",
    "RateWindow",
    "Reasoning",
    "RequestTimeout",
    "Retrying",
    "RpcError",
    "Stopped",
    "Thread",
    "ThreadBusy",
    "ThreadInfo",
    "ThreadLost",
    "TurnFailed",
    "TurnInterrupted",
    "TurnTimeout",
    "Usage",
    "find_codex",
    "launch_codex",
]

# Each name is taken from the first module that has it, so the light ones come first.
_MODULES = ("errors", "locate", "program", "events", "wire", "asking", "client")


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = (import_module(f".{module}", __name__) for module in _MODULES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))
