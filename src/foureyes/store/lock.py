"""The lock that a job holds while it runs."""

import sqlite3
from pathlib import Path


class JobLock:
    """An OS file lock, so it is free the moment that its holder dies.

    It is taken through SQLite, whose locks work on every platform, exclude each other within one process too, aren't
    inherited by children, and can be looked at without being taken.
    """

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        self._connection = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)

    def acquire(self) -> bool:
        """Take the lock if it is free."""
        return self._succeeds("PRAGMA journal_mode = OFF") and self._succeeds("BEGIN EXCLUSIVE")

    def share(self) -> bool:
        """Take it together with any other sharers, which keeps `acquire` from succeeding."""
        if not self._connection.in_transaction:
            self._connection.execute("BEGIN")
        return self._succeeds("PRAGMA schema_version")

    def is_shared(self) -> bool:
        if is_free := self.acquire():
            self._connection.rollback()
        return not is_free

    def is_held(self) -> bool:
        """Whether someone else holds it."""
        return not self._succeeds("PRAGMA schema_version")

    def close(self) -> None:
        self._connection.close()

    def _succeeds(self, statement: str) -> bool:
        try:
            self._connection.execute(statement).fetchall()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            return False
        return True
