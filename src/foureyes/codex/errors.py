"""What can go wrong with Codex. Each message says what happened and what to do."""

from typing import Literal

FailureKind = Literal[
    "login", "quota", "rate_limit", "overloaded", "server", "network", "context", "bad_request", "other"
]


class CodexError(Exception):
    """The base of every error that this package defines."""


class CodexNotFound(CodexError):
    """There is no Codex program to run."""


class CodexTooOld(CodexError):
    """The Codex program is older than the oldest that this client works with."""


class ProcessExited(CodexError):
    """Codex exited by itself. `returncode` is negative for a signal, and `stderr` is the end of what it wrote there."""

    def __init__(self, message: str, returncode: int = 0, stderr: str = "") -> None:
        super().__init__(message)
        self.returncode = returncode
        self.stderr = stderr


class ConnectionLost(CodexError):
    """Codex could no longer be talked to although it was still running, so its process was retired."""


class Stopped(CodexError):
    """The client was stopped, or its process was released while this call was using it."""


class RpcError(CodexError):
    """Codex refused a request."""

    def __init__(self, method: str, code: int, message: str, data: object = None) -> None:
        super().__init__(f"Codex refused {method}: {message}")
        self.method = method
        self.code = code
        self.message = message
        self.data = data


class RequestTimeout(CodexError):
    """Codex did not answer a request in time."""


class NotReadOnly(CodexError):
    """Codex did not confirm the read-only settings of a thread, so the thread was not used."""


class ThreadLost(CodexError):
    """The thread can't be used: it is archived, was deleted, or was ephemeral and its process is gone."""


class ThreadBusy(CodexError):
    """Another process has the thread open, or this client is running a turn on it."""


class TurnFailed(CodexError):
    """The model gave no answer.

    `retries` counts those that Codex already made. `resets_at` is when a used-up limit resets, in Unix seconds.
    """

    def __init__(
        self, message: str, kind: FailureKind = "other", *, retries: int = 0, resets_at: int | None = None
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retries = retries
        self.resets_at = resets_at

    @property
    def transient(self) -> bool:
        """Whether the same turn may succeed after a pause."""
        return self.kind in ("rate_limit", "overloaded", "server", "network")


class TurnTimeout(CodexError):
    """The turn passed its deadline, or Codex was silent for too long. The turn was interrupted."""

    def __init__(self, message: str, limit: Literal["deadline", "silence"] = "deadline") -> None:
        super().__init__(message)
        self.limit = limit


class TurnInterrupted(CodexError):
    """The turn was interrupted before it had an answer."""

    def __init__(self, message: str = "The turn was interrupted before it had an answer.") -> None:
        super().__init__(message)


class InvalidAnswer(CodexError):
    """The turn completed, but its final message, `text`, is missing or isn't of the type that was asked for."""

    def __init__(self, text: str, detail: str) -> None:
        super().__init__(f"The model's answer can't be used: {detail}. Ask again.")
        self.text = text
        self.detail = detail
