"""The record of every model turn that was paid for."""

import time

from msgspec import Struct

from foureyes.domain.events import Spent
from foureyes.domain.usage import Usage
from foureyes.store.database import Database


class DailyUsage(Struct, frozen=True):
    day: str
    repository: str
    model: str | None
    usage: Usage


class Limit(Struct, frozen=True):
    """One of the account's limits: how much of a window of `minutes` is used, until a time in Unix seconds."""

    used_percent: float
    minutes: int | None
    resets_at: int | None


class Spending:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, repository: str, event: Spent) -> None:
        usage = event.usage
        row = (time.time(), repository, event.model, usage.turns, usage.input, usage.cached, usage.output)
        self._database.query("INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?)", *row)

    def note_limit(self, limit: Limit) -> None:
        row = (limit.minutes or 0, limit.used_percent, limit.resets_at)
        self._database.query("REPLACE INTO limits VALUES (?, ?, ?)", *row)

    def limits(self) -> list[Limit]:
        """As Codex last reported them, but for those that have been reset since."""
        statement = "SELECT used_percent, nullif(minutes, 0), resets_at FROM limits WHERE resets_at > ?"
        return [Limit(*row) for row in self._database.query(statement, time.time())]

    def since(self, moment: float) -> list[DailyUsage]:
        rows = self._database.query(
            """SELECT date(at, 'unixepoch', 'localtime'), repository, model,
                      sum(turns), sum(input), sum(cached), sum(output)
               FROM usage WHERE at >= ? GROUP BY 1, 2, 3 ORDER BY 1, 2, 3""",
            moment,
        )
        return [DailyUsage(day, repository, model, Usage(*counts)) for day, repository, model, *counts in rows]
