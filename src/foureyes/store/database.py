"""Opening the SQLite file, its transactions, and its failures in words."""

import errno
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from foureyes.domain.errors import FoureyesError, UsageError
from foureyes.store.schema import APPLICATION_ID, MIGRATIONS

BUSY_SECONDS = 60


class StoreError(FoureyesError):
    """The store can't be read or written. Nothing in it was overwritten."""


class Database:
    """Keeps SQLite's default rollback journal: before 3.51.3, concurrent checkpoints can corrupt a WAL database."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._turn = threading.RLock()  # threads share the connection, and must not share a transaction
        with self.explained():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Closing any descriptor of the file drops this process's locks on it, so an existing one is never opened.
            with suppress(FileExistsError):
                os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
            self._connection = sqlite3.connect(
                path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            if self._pending():
                self._migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._turn:
            self._connection.close()

    def check(self) -> None:
        """Raise unless the whole file is sound, and can be written."""
        with self.transaction():
            [(verdict,)] = self.query("PRAGMA quick_check(1)")
            if verdict != "ok":
                raise sqlite3.DatabaseError(verdict)
            self.query(f"PRAGMA application_id = {APPLICATION_ID}")

    def query(self, statement: str, *parameters: object) -> list[Any]:
        with self._turn, self.explained():
            return self._connection.execute(statement, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._turn, self.explained(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
            raise self._explain(error) from error

    def _pending(self) -> tuple[str, ...]:
        [(version, application, tables)] = self.query(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
        )
        if version > len(MIGRATIONS):
            raise StoreError(
                f"{self.path} was written by a newer foureyes (format {version}; this one reads {len(MIGRATIONS)}). "
                "Upgrade foureyes, or set FOUREYES_HOME to another folder."
            )
        if tables and application != APPLICATION_ID:
            raise StoreError(f"{self.path} is not a foureyes store. Move it away, or set FOUREYES_HOME elsewhere.")
        return MIGRATIONS[version:]

    def _migrate(self) -> None:
        with self.transaction():
            # Asked again, now that no other process can be migrating.
            for migration in self._pending():
                for statement in migration.split(";"):
                    self.query(statement)
            self.query(f"PRAGMA application_id = {APPLICATION_ID}")
            self.query(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _explain(self, error: Exception) -> FoureyesError:
        folder = self.path.parent
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        number = getattr(error, "errno", None)
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR) or number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return StoreError(f"Can't write to {folder}: {error}. Free some disk space there, then try again.")
        if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN) or number:
            return UsageError(f"Can't write to {folder}: {error}. Set FOUREYES_HOME to a folder that you can write to.")
        if code == sqlite3.SQLITE_BUSY:
            return StoreError(
                f"Another process has kept {self.path} locked for {BUSY_SECONDS} s. End it and try again."
            )
        return StoreError(
            f"{self.path} is corrupt: {error}. It was left as it is. Restore it from a backup, or move it away to "
            "start with an empty store."
        )
