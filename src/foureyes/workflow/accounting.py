"""What has been spent, and what the account has left."""

import asyncio
import time
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from foureyes import config
from foureyes.codex import RateLimits
from foureyes.domain.usage import Usage
from foureyes.store import Store
from foureyes.store.spending import DailyUsage, Limit
from foureyes.workflow.engine import Engine
from foureyes.workflow.failures import EXPECTED

LIMITS_SECONDS = 10


class Account(Struct, frozen=True):
    days: list[DailyUsage]
    total: Usage
    cached_share: float
    limits: list[Limit]  # empty where Codex gives none


async def account(store: Store, days: int) -> Account:
    rows = store.spending.since(time.time() - days * 24 * 3600)
    # A repository is known by its git folder.
    rows = [replace(row, repository=row.repository.removesuffix(".git").rstrip("/\\")) for row in rows]
    total = sum((row.usage for row in rows), Usage())
    return Account(rows, total, total.cached_share, await _limits(store))


async def _limits(store: Store) -> list[Limit]:
    """Codex can be asked only with a ChatGPT login. Otherwise, what it reported during the last turn stands."""
    setting = config.load().settings.codex
    with suppress(*EXPECTED):
        async with Engine(store.home / "processes" / "usage") as engine, asyncio.timeout(LIMITS_SECONDS):
            note_limits(store, await engine.codex(setting).rate_limits())
    return store.spending.limits()


def note_limits(store: Store, limits: RateLimits) -> None:
    for window in filter(None, (limits.primary, limits.secondary)):
        store.spending.note_limit(Limit(window.used_percent, window.minutes, window.resets_at))
