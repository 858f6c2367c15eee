"""Workflows: an append-only log of events, with the state that they lead to written in the same transaction."""

import time
from contextlib import closing
from pathlib import Path

import msgspec

from foureyes.domain.events import Event, Spent
from foureyes.domain.transitions import apply
from foureyes.domain.workflow import Seat, Workflow
from foureyes.store.database import Database, StoreError
from foureyes.store.lock import JobLock
from foureyes.store.spending import Spending
from foureyes.store.verdicts import Verdicts


class Store:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.database = Database(home / "store.db")
        self.verdicts = Verdicts(self.database)
        self.spending = Spending(self.database)

    def close(self) -> None:
        self.database.close()

    def get(self, id: str) -> Workflow:
        found = self._select("WHERE id = ?", id)
        if not found:
            raise StoreError(f"Workflow {id} was pruned. Run `foureyes review` to start another.")
        return found[0]

    def get_all(self, ids: list[str]) -> list[Workflow]:
        return self._select("WHERE id IN (SELECT value FROM json_each(?))", _json(ids))

    def matching(self, prefix: str) -> list[Workflow]:
        """Up to two workflows whose ids start like this."""
        return self._select("WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2", prefix)

    def at(self, seat: Seat) -> Workflow | None:
        return next(iter(self._select("JOIN seats ON workflow = id WHERE seat = ?", _json(seat))), None)

    def latest(self, root: str, branch: str | None) -> Workflow | None:
        """The one that was last asked for in this worktree, on this branch."""
        clauses = "WHERE id = (SELECT workflow FROM latest WHERE root = ? AND branch = ?)"
        return next(iter(self._select(clauses, root, branch or "")), None)

    def make_latest(self, workflow: Workflow, branch: str | None) -> None:
        row = (workflow.seat.root, branch or "", workflow.id)
        if not self.database.query("SELECT 1 FROM latest WHERE (root, branch, workflow) = (?, ?, ?)", *row):
            self.database.query("REPLACE INTO latest VALUES (?, ?, ?)", *row)

    def with_round(self, repository: str, key: str) -> Workflow | None:
        clauses = "WHERE id = (SELECT workflow FROM rounds WHERE repository = ? AND key = ?)"
        return next(iter(self._select(clauses, repository, key)), None)

    def recent(self, root: str | None, limit: int) -> list[tuple[Workflow, float]]:
        """Workflows with the time of their last event, newest first. No root means every folder."""
        where, parameters = ("root = ? AND", (root,)) if root else ("", ())
        statement = f"SELECT state, updated FROM workflows WHERE {where} begun ORDER BY updated DESC LIMIT ?"
        return [(self._decode(state), updated) for state, updated in self.database.query(statement, *parameters, limit)]

    def ages(self) -> list[tuple[str, float, bool]]:
        """Each workflow's id, the time of its last event, and whether it is the current one of its seat."""
        return self.database.query("SELECT id, updated, seat NOT NULL FROM workflows LEFT JOIN seats ON workflow = id")

    def is_cancelled(self, id: str) -> bool:
        return bool(self.database.query("SELECT 1 FROM workflows WHERE id = ? AND phase = 'cancelled'", id))

    def start(self, workflow: Workflow, replacing: Workflow | None) -> Workflow:
        """Make this the current workflow of its seat. If another process has just put one there, that one stays."""
        with self.database.transaction():
            current = self.at(workflow.seat)
            if current and (replacing is None or current.id != replacing.id):
                return current
            self.database.query("REPLACE INTO seats VALUES (?, ?)", _json(workflow.seat), workflow.id)
            self._log(workflow.id, {"event": "Started", "workflow": workflow})
            self._save(workflow)
        return workflow

    def record(self, id: str, *events: Event) -> Workflow:
        """Apply events to the latest state: all of them, or none."""
        with self.database.transaction():
            workflow = self.get(id)
            for event in events:
                before, workflow = workflow, apply(workflow, event)
                self._log(id, event)
                self.verdicts.update(before, workflow)
                if isinstance(event, Spent):
                    self.spending.add(workflow.repository, event)
            self._save(workflow)
        return workflow

    def remove(self, workflows: list[Workflow]) -> None:
        """Their passes, findings and usage stay."""
        with self.database.transaction():
            for workflow in workflows:
                self.database.query("DELETE FROM workflows WHERE id = ?", workflow.id)
                self.database.query("DELETE FROM seats WHERE workflow = ?", workflow.id)
                self.database.query("DELETE FROM events WHERE workflow = ?", workflow.id)
            for table in ("rounds", "latest"):
                self.database.query(f"DELETE FROM {table} WHERE workflow NOT IN (SELECT id FROM workflows)")

    def trust(self, repository: str, digest: str) -> None:
        self.database.query("REPLACE INTO trusted VALUES (?, ?)", repository, digest)

    def trusts(self, repository: str, digest: str) -> bool:
        return bool(
            self.database.query("SELECT 1 FROM trusted WHERE repository = ? AND digest = ?", repository, digest)
        )

    def job_file(self, id: str, kind: str) -> Path:
        return self.home / "jobs" / f"{id}.{kind}"

    def lock(self, id: str, kind: str = "lock") -> "closing[JobLock]":
        with self.database.explained():
            return closing(JobLock(self.job_file(id, kind)))

    def is_running(self, workflow: Workflow) -> bool:
        if workflow.phase != "running":
            return False
        with self.lock(workflow.id) as lock:
            return lock.is_held()

    def _select(self, clauses: str, *parameters: object) -> list[Workflow]:
        rows = self.database.query(f"SELECT state FROM workflows {clauses}", *parameters)
        return [self._decode(state) for (state,) in rows]

    def _decode(self, state: str) -> Workflow:
        with self.database.explained():
            return msgspec.json.decode(state, type=Workflow)

    def _log(self, id: str, event: object) -> None:
        self.database.query("INSERT INTO events VALUES (NULL, ?, ?, ?)", id, time.time(), _json(event))

    def _save(self, w: Workflow) -> None:
        row = (w.id, w.seat.root, w.phase, w.job is not None, time.time(), _json(w))
        self.database.query("REPLACE INTO workflows VALUES (?, ?, ?, ?, ?, ?)", *row)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
