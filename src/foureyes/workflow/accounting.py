"""What has been spent, and what the account has left."""

import asyncio
import time
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from foureyes import config
from foureyes.domain.usage import Usage
from foureyes.store import Store
from foureyes.store.spending import DailyUsage
from foureyes.workflow.engine import Engine
from foureyes.workflow.failures import EXPECTED

LIMITS_SECONDS = 10


class Limit(Struct, frozen=True):
    used_percent: float
    minutes: int | None
    resets_at: int | None


class Account(Struct, frozen=True):
    days: list[DailyUsage]
    total: Usage
    cached_share: float
    limits: list[Limit]  # empty where Codex gives none, as with an API key or another provider


async def account(store: Store, days: int) -> Account:
    rows = store.spending.since(time.time() - days * 24 * 3600)
    # A repository is known by its git folder.
    rows = [replace(row, repository=row.repository.removesuffix(".git").rstrip("/\\")) for row in rows]
    total = sum((row.usage for row in rows), Usage())
    return Account(rows, total, total.cached_share, await _limits(store))


async def _limits(store: Store) -> list[Limit]:
    setting = config.load().settings.codex
    with suppress(*EXPECTED):
        async with Engine(store.home / "processes" / "usage") as engine, asyncio.timeout(LIMITS_SECONDS):
            limits = await engine.codex(setting).rate_limits()
            return [Limit(w.used_percent, w.minutes, w.resets_at) for w in (limits.primary, limits.secondary) if w]
    return []
