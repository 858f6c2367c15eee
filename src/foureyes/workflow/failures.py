"""Why a job has no verdict, as a `reason` that a program can act on."""

from collections.abc import Iterator
from contextlib import contextmanager

from foureyes import codex
from foureyes.domain.errors import FoureyesError, UsageError
from foureyes.domain.policy import LimitReached
from foureyes.domain.workflow import Outcome
from foureyes.process import CleanupUnconfirmed

EXPECTED = (codex.CodexError, CleanupUnconfirmed, FoureyesError, LimitReached, OSError)
MISCONFIGURED = (UsageError, codex.CodexNotFound, codex.CodexTooOld)

REASONS: dict[type[Exception] | tuple[type[Exception], ...], str] = {
    MISCONFIGURED: "usage",
    (codex.TurnTimeout, codex.RequestTimeout): "timeout",
    codex.InvalidAnswer: "invalid_answer",
    codex.ThreadLost: "thread_lost",
    codex.NotReadOnly: "not_read_only",
    codex.TurnInterrupted: "interrupted",
    codex.CodexError: "codex",
    CleanupUnconfirmed: "cleanup",
}


def outcome_of(error: Exception) -> Outcome:
    if isinstance(error, LimitReached):
        return error.outcome
    if isinstance(error, codex.TurnFailed):
        return Outcome("not_reviewed", error.kind, str(error))
    reason = next((reason for kind, reason in REASONS.items() if isinstance(error, kind)), "error")
    return Outcome("not_reviewed", reason, str(error))


@contextmanager
def explained() -> Iterator[None]:
    """For work outside a job, which has no result to put a failure in."""
    try:
        yield
    except MISCONFIGURED as error:
        raise UsageError(str(error)) from error
    except EXPECTED as error:
        raise FoureyesError(str(error)) from error
