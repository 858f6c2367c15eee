"""What a turn reports while it runs."""

from typing import TypeAlias

from msgspec import Struct, field


class Usage(Struct, frozen=True):
    """A count of tokens. `cached` is a part of `input`."""

    input: int = field(default=0, name="inputTokens")
    cached: int = field(default=0, name="cachedInputTokens")
    output: int = field(default=0, name="outputTokens")

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.input + other.input, self.cached + other.cached, self.output + other.output)

    def __sub__(self, other: "Usage") -> "Usage":
        return Usage(self.input - other.input, self.cached - other.cached, self.output - other.output)


class RateWindow(Struct, frozen=True, rename="camel"):
    """How much of one limit is used. `resets_at` is in Unix seconds."""

    used_percent: float
    minutes: int | None = field(default=None, name="windowDurationMins")
    resets_at: int | None = None


class RateLimits(Struct, frozen=True):
    """The account's short and long limit."""

    primary: RateWindow | None = None
    secondary: RateWindow | None = None


class MessageDelta(Struct, frozen=True, rename="camel", gc=False):
    """The next piece of a message. A message that is cut off and retried starts again under a new `item_id`."""

    text: str = field(name="delta")
    item_id: str
    turn_id: str
    thread_id: str


class Message(Struct, frozen=True):
    """A whole message from the model: a remark on the way, or the answer."""

    text: str


class Reasoning(Struct, frozen=True):
    """The model's summary of a stretch of its reasoning."""

    text: str


class CommandStarted(Struct, frozen=True):
    """The model runs a command. `reads` has the paths that Codex can tell it reads, lists or searches."""

    id: str
    command: str
    reads: tuple[str, ...]


class CommandFinished(Struct, frozen=True):
    """A command ended. One that the sandbox denied may never be reported as finished."""

    id: str
    command: str
    reads: tuple[str, ...]
    exit_code: int | None
    output: str


class FilesChanged(Struct, frozen=True):
    """The model applied a patch, in a writable thread."""

    paths: tuple[str, ...]


class Retrying(Struct, frozen=True):
    """A request to the model failed, and Codex is trying it again."""

    attempt: int
    reason: str


class Completed(Struct, frozen=True):
    """The last event of a turn that succeeded.

    `text` is the final message, if there was one, and `usage` is the turn's cost. `skipped` counts the events
    that were dropped because the reader had fallen too far behind.
    """

    text: str | None
    usage: Usage
    skipped: int = 0


Event: TypeAlias = (
    MessageDelta
    | Message
    | Reasoning
    | CommandStarted
    | CommandFinished
    | FilesChanged
    | Usage
    | RateLimits
    | Retrying
    | Completed
)
