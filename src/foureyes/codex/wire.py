"""The App Server's notifications and replies, with only the fields that we read."""

from typing import Any, Generic, TypeAlias, TypeVar

from msgspec import Struct

from foureyes.codex.events import MessageDelta, RateLimits, Usage

T = TypeVar("T")


class Wire(Struct, frozen=True, rename="camel"):
    """A type that Codex sends. Fields that it doesn't name are ignored."""


class PathHolder(Wire, frozen=True):
    path: str | None = None


class Item(Wire, frozen=True):
    """Any item of a turn. One type serves for all, so that a kind which Codex adds later is still read."""

    type: str
    id: str = ""
    client_id: str | None = None
    text: str = ""
    phase: str | None = None
    delivery: str | None = None
    summary: tuple[str, ...] = ()
    command: str = ""
    command_actions: tuple[PathHolder, ...] = ()
    exit_code: int | None = None
    aggregated_output: str | None = None
    changes: tuple[PathHolder, ...] = ()
    status: str = ""


class TurnError(Wire, frozen=True):
    message: str
    codex_error_info: str | dict[str, Any] | None = None
    additional_details: str | None = None


class TurnState(Wire, frozen=True):
    id: str
    status: str = ""
    items: tuple[Item, ...] = ()
    error: TurnError | None = None


class TurnBoundary(Wire, frozen=True):
    thread_id: str
    turn: TurnState

    @property
    def turn_id(self) -> str:
        return self.turn.id


class TurnStarted(TurnBoundary, frozen=True):
    pass


class TurnCompleted(TurnBoundary, frozen=True):
    pass


class Activity(Wire, frozen=True):
    """A sign of life from a turn."""

    thread_id: str
    turn_id: str


class ItemStarted(Activity, frozen=True):
    item: Item


class ItemCompleted(Activity, frozen=True):
    item: Item


class TokenUsage(Wire, frozen=True):
    total: Usage


class UsageUpdated(Activity, frozen=True):
    token_usage: TokenUsage


class ErrorRaised(Activity, frozen=True):
    error: TurnError
    will_retry: bool


class ModelRerouted(Activity, frozen=True):
    to_model: str


class ThreadUnloaded(Wire, frozen=True):
    thread_id: str


class LimitsReport(Wire, frozen=True):
    rate_limits: RateLimits


TurnNote: TypeAlias = MessageDelta | Activity | TurnBoundary

NOTIFICATIONS: dict[str, type[TurnNote | ThreadUnloaded | LimitsReport]] = {
    "item/agentMessage/delta": MessageDelta,
    "item/started": ItemStarted,
    "item/completed": ItemCompleted,
    "item/commandExecution/outputDelta": Activity,
    "item/reasoning/summaryTextDelta": Activity,
    "item/reasoning/textDelta": Activity,
    "turn/started": TurnStarted,
    "turn/completed": TurnCompleted,
    "thread/tokenUsage/updated": UsageUpdated,
    "error": ErrorRaised,
    "model/rerouted": ModelRerouted,
    "thread/closed": ThreadUnloaded,
    "thread/archived": ThreadUnloaded,
    "thread/deleted": ThreadUnloaded,
    "account/rateLimits/updated": LimitsReport,
}


class Greeting(Wire, frozen=True):
    user_agent: str = ""


class TurnReply(Wire, frozen=True):
    turn: TurnState


class ThreadId(Wire, frozen=True):
    id: str


class ThreadOpened(Wire, frozen=True):
    thread: ThreadId
    model: str
    reasoning_effort: str | None = None


class ThreadInfo(Wire, frozen=True):
    """A stored thread. `preview` is the start of its first prompt, and the times are in Unix seconds."""

    id: str
    cwd: str
    preview: str
    created_at: int
    updated_at: int
    name: str | None = None


class ThreadReply(Wire, frozen=True):
    thread: ThreadInfo


class EffortOption(Wire, frozen=True):
    reasoning_effort: str


class Model(Wire, frozen=True):
    """A model that Codex offers. `model` is the name to pass to `start_thread`."""

    model: str
    display_name: str
    is_default: bool
    default_reasoning_effort: str
    supported_reasoning_efforts: tuple[EffortOption, ...]

    @property
    def efforts(self) -> list[str]:
        return [option.reasoning_effort for option in self.supported_reasoning_efforts]


class Login(Wire, frozen=True):
    """How the user is logged in: `type` is, for example, "chatgpt" or "apiKey"."""

    type: str
    email: str | None = None
    plan_type: str | None = None


class Account(Wire, frozen=True, rename={"login": "account", "requires_openai_auth": "requiresOpenaiAuth"}):
    """The login, if there is one, and whether the configured provider asks for one."""

    requires_openai_auth: bool
    login: Login | None = None


class Page(Wire, Generic[T], frozen=True):
    data: list[T]
    next_cursor: str | None = None
