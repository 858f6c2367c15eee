"""One SQLite file: each workflow's events, its present state, and the tables that are derived from them."""

from foureyes.store.database import StoreError
from foureyes.store.lock import JobLock
from foureyes.store.store import Store

__all__ = ["JobLock", "Store", "StoreError"]
