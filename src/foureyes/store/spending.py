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


class Spending:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, repository: str, event: Spent) -> None:
        usage = event.usage
        row = (time.time(), repository, event.model, usage.turns, usage.input, usage.cached, usage.output)
        self._database.query("INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?)", *row)

    def since(self, moment: float) -> list[DailyUsage]:
        rows = self._database.query(
            """SELECT date(at, 'unixepoch', 'localtime'), repository, model,
                      sum(turns), sum(input), sum(cached), sum(output)
               FROM usage WHERE at >= ? GROUP BY 1, 2, 3 ORDER BY 1, 2, 3""",
            moment,
        )
        return [DailyUsage(day, repository, model, Usage(*counts)) for day, repository, model, *counts in rows]
