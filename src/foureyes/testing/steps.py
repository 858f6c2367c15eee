"""What the scripted model can do with one request."""

import json
import threading
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple, TypeAlias

from foureyes.testing.request import Request


class Usage(NamedTuple):
    """The tokens that one response reports. `cached` is a part of `input`."""

    input: int = 100
    cached: int = 40
    output: int = 10


@dataclass(frozen=True)
class Message:
    """Answer with text, or with a dict as JSON, in `deltas` pieces after `delay` seconds."""

    content: str | dict[str, Any]
    _: KW_ONLY
    usage: Usage = field(default_factory=Usage)
    deltas: int = 1
    delay: float = 0
    phase: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return self.content if isinstance(self.content, str) else json.dumps(self.content, ensure_ascii=False)


@dataclass(frozen=True)
class ToolCall:
    """Call a tool: a function if `arguments` is a dict, a freeform tool such as `apply_patch` if it is text."""

    name: str
    arguments: dict[str, Any] | str = field(default_factory=dict)
    namespace: str | None = None


class Shell:
    """Run a command. Keyword arguments are those of Codex's `exec_command` tool, such as `yield_time_ms`."""

    def __init__(self, command: str, **options: object) -> None:
        self._arguments = {"cmd": command, **options}

    def __call__(self, request: Request) -> ToolCall:
        if "exec_command" in request.tools:
            return ToolCall("exec_command", self._arguments)
        # In code mode the model's one tool runs JavaScript, which calls the others.
        return ToolCall("exec", f"text((await tools.exec_command({json.dumps(self._arguments)})).output)")


@dataclass(frozen=True)
class HttpError:
    """Refuse the request. `body` is the whole JSON body, which the real API shapes as `{"error": {...}}`."""

    status: int
    body: Mapping[str, Any] = field(default_factory=lambda: {"error": {"message": "Scripted failure."}})
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class StreamFailure:
    """Accept the request, then end the stream with `response.failed`."""

    code: str
    message: str = "Scripted failure."


@dataclass(frozen=True)
class Cut:
    """Send the start of a message, then close the connection, or with `stall` leave it open and silent."""

    text: str = "The answer is"
    stall: bool = False


class Hold:
    """Send nothing until `release()`, then play `then`. `reached` is set when a request arrives."""

    def __init__(self, then: "Step" = "ok") -> None:
        self.then = then
        self.reached = threading.Event()
        self._released = threading.Event()

    async def wait(self, timeout: float = 60) -> None:
        """Wait for `reached` without blocking the event loop."""
        import asyncio

        if not await asyncio.to_thread(self.reached.wait, timeout):
            raise TimeoutError(f"No request reached this Hold in {timeout} seconds.")

    def release(self) -> None:
        self._released.set()

    def __call__(self, request: Request) -> "Step":
        self.reached.set()
        self._released.wait()
        return self.then


Reply: TypeAlias = Message | ToolCall | HttpError | StreamFailure | Cut
Step: TypeAlias = "str | dict[str, Any] | Reply | Callable[[Request], Step]"
