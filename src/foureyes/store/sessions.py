"""The hosts' sessions, what the gate remembers of each, and the plans that were dispatched to them."""

import time
from typing import Any

import msgspec
from msgspec import Struct

from foureyes.domain.result import Result
from foureyes.store.database import Database

KEPT_SECONDS = 90 * 24 * 3600


class HostProcess(Struct, frozen=True):
    pid: int
    birth: str
    boot: str
    namespace: str


class GateState(Struct, frozen=True):
    blocks: tuple[str, ...] = ()  # a digest of the work at each stop that was blocked, since the last that wasn't
    turn: str | None = None  # the host's name for the turn that was blocked last
    conceded: str | None = None  # a digest of the work that was let through without a pass
    warning: str = ""  # what the user was told about that


class Session(Struct, frozen=True):
    """`process` is None once the session has ended. It can be resumed, so the rest is kept."""

    id: str
    host: str
    root: str
    process: HostProcess | None
    seen: float  # when it last started, moved, or changed the gate's state
    gate: GateState


class Dispatch(Struct, frozen=True):
    id: str
    session: str
    root: str
    plan: str
    tree: str | None = None  # the files when it was delivered
    verdict: Result | None = None


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, id: str) -> Session | None:
        return next(iter(self._select("id = ?", id)), None)

    def unended(self) -> list[Session]:
        """Oldest first. A host that was killed never says that its sessions have ended."""
        return self._select("process NOT NULL ORDER BY seen")

    def register(self, id: str, host: str, root: str, process: HostProcess) -> Session:
        """Add a session, or bring it up to date. Those that haven't been heard of for months are forgotten."""
        now = time.time()
        with self._database.transaction():
            self._database.query(
                """INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, NULL)
                   ON CONFLICT (id) DO UPDATE SET host = ?2, root = ?3, process = ?4, seen = ?5""",
                *(id, host, root, _json(process), now),
            )
            self._database.query("DELETE FROM sessions WHERE seen < ?", now - KEPT_SECONDS)
            self._database.query("DELETE FROM dispatches WHERE session NOT IN (SELECT id FROM sessions)")
            return self._select("id = ?", id)[0]

    def remember(self, id: str, gate: GateState) -> None:
        self._database.query("UPDATE sessions SET gate = ?, seen = ? WHERE id = ?", _json(gate), time.time(), id)

    def end(self, id: str) -> None:
        self._database.query("UPDATE sessions SET process = NULL WHERE id = ?", id)

    def _select(self, clauses: str, *parameters: object) -> list[Session]:
        rows = self._database.query(f"SELECT * FROM sessions WHERE {clauses}", *parameters)
        with self._database.explained():
            return [
                Session(id, host, root, _decode(process, HostProcess), seen, _decode(gate, GateState) or GateState())
                for id, host, root, process, seen, gate in rows
            ]


class Dispatches:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, dispatch: Dispatch) -> None:
        row = (dispatch.id, dispatch.session, dispatch.root, dispatch.plan)
        self._database.query("INSERT INTO dispatches VALUES (?, ?, ?, ?, NULL, NULL)", *row)

    def get(self, id: str) -> Dispatch | None:
        return next(iter(self._select("id = ?", id)), None)

    def open_for(self, session: str) -> list[Dispatch]:
        """Those without a verdict, oldest first."""
        return self._select("session = ? AND verdict IS NULL", session)

    def open_in(self, root: str) -> list[Dispatch]:
        return self._select("root = ? AND verdict IS NULL", root)

    def claim(self, ids: list[str], root: str, tree: str) -> list[Dispatch]:
        """Those of them that are undelivered, which no other caller will get."""
        condition = "id IN (SELECT value FROM json_each(?)) AND tree IS NULL AND verdict IS NULL"
        with self._database.transaction():
            claimed = self._select(condition, _json(ids))
            self._database.query(f"UPDATE dispatches SET root = ?, tree = ? WHERE {condition}", root, tree, _json(ids))
        return claimed

    def settle(self, id: str, verdict: Result) -> None:
        """The first verdict stands."""
        self._database.query("UPDATE dispatches SET verdict = ? WHERE id = ? AND verdict IS NULL", _json(verdict), id)

    def _select(self, condition: str, *parameters: object) -> list[Dispatch]:
        rows = self._database.query(f"SELECT * FROM dispatches WHERE {condition} ORDER BY rowid", *parameters)
        with self._database.explained():
            return [
                Dispatch(id, session, root, plan, tree, _decode(verdict, Result))
                for id, session, root, plan, tree, verdict in rows
            ]


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _decode(text: str | None, kind: type[Struct]) -> Any:
    return text and msgspec.json.decode(text, type=kind)
