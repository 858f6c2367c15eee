"""Why a turn failed, judged from the fields of Codex's error and never from what the model wrote."""

import time

from foureyes.codex.errors import FailureKind, TurnFailed
from foureyes.codex.events import RateLimits
from foureyes.codex.wire import TurnError

_BY_CODE: dict[str, FailureKind] = {
    "unauthorized": "login",
    "usageLimitExceeded": "quota",
    "sessionBudgetExceeded": "quota",
    "apiKeySpendLimitExceeded": "quota",
    "projectSpendLimitExceeded": "quota",
    "organizationSpendLimitExceeded": "quota",
    "rateLimitExceeded": "rate_limit",
    "serverOverloaded": "overloaded",
    "flexUnavailable": "overloaded",
    "policyCapacityUnavailable": "overloaded",
    "internalServerError": "server",
    "httpConnectionFailed": "network",
    "responseStreamConnectionFailed": "network",
    "responseStreamDisconnected": "network",
    "responseTooManyFailedAttempts": "network",
    "contextWindowExceeded": "context",
    "badRequest": "bad_request",
    "modelNotFound": "bad_request",
}
_BY_STATUS: dict[int, FailureKind] = {401: "login", 402: "quota", 408: "network", 429: "rate_limit", 503: "overloaded"}

_CAUSE_AND_REMEDY: dict[FailureKind, tuple[str, str]] = {
    "login": ("Codex is not logged in", "Run `codex login`, or check the API key of your model provider."),
    "quota": ("The account's usage limit is reached", "Wait until it resets, or raise the limit."),
    "rate_limit": ("The model provider is limiting the rate of requests", "Try again in a minute."),
    "overloaded": ("The model is overloaded", "Try again later, or choose another model."),
    "server": ("The model provider failed", "Try again later."),
    "network": ("The connection to the model provider failed", "Check the network, any proxy, and the provider's URL."),
    "context": ("The thread no longer fits the model's context window", "Send less, or start a new thread."),
    "bad_request": ("The model provider rejected the request", "Check the model, the effort and the output type."),
    "other": ("The turn failed", "If it fails again, try the same in `codex` itself."),
}
_DETAIL_LIMIT = 500


def classify(error: TurnError) -> FailureKind:
    code, status = error.codex_error_info, None
    if isinstance(code, dict):
        code, fields = next(iter(code.items()), ("other", None))
        status = fields.get("httpStatusCode") if isinstance(fields, dict) else None
    if isinstance(status, int) and status >= 400:
        return _BY_STATUS.get(status, "server" if status >= 500 else "bad_request")
    if code in _BY_CODE:
        return _BY_CODE[code]
    # Codex has no code for these two. Its message is its own words for the first, and the body of a 400 for the second.
    if error.message.startswith("stream disconnected before completion"):
        return "network"
    return "bad_request" if error.message.startswith("{") else "other"


def is_hopeless(error: TurnError) -> bool:
    """Whether Codex is about to retry in vain. It would take seconds over a bad login, and forever with no network."""
    unreachable = (error.additional_details or "").startswith("Connection failed")
    return unreachable or classify(error) in ("login", "quota")


def failure(kind: FailureKind, detail: str, retries: int = 0, limits: RateLimits | None = None) -> TurnFailed:
    cause, remedy = _CAUSE_AND_REMEDY[kind]
    resets_at = _reset_time(limits) if limits and kind in ("quota", "rate_limit") else None
    if resets_at:
        remedy += time.strftime(" It resets at %Y-%m-%d %H:%M %Z.", time.localtime(resets_at))
    detail = " ".join(detail[:_DETAIL_LIMIT].split()).rstrip(".")
    return TurnFailed(f"{cause}: {detail}. {remedy}", kind, retries=retries, resets_at=resets_at)


def _reset_time(limits: RateLimits) -> int | None:
    windows = (limits.primary, limits.secondary)
    return max(
        (each.resets_at for each in windows if each and each.resets_at and each.used_percent >= 100), default=None
    )
