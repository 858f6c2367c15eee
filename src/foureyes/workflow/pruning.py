"""Removing finished workflows, with their Codex threads and the snapshots that only they needed."""

import shutil
import time
from collections import defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec import Struct

from foureyes import config
from foureyes.domain.workflow import Workflow
from foureyes.process import list_leftovers
from foureyes.store import Store
from foureyes.workflow.engine import Engine
from foureyes.workflow.failures import explained
from foureyes.workspace import prune_snapshots

DAY_SECONDS = 24 * 3600
BATCH = 100  # workflows locked at once


class Pruned(Struct, frozen=True):
    dry_run: bool
    workflows: tuple[str, ...]
    threads: int
    snapshot_bytes: int
    kept: int


async def prune(store: Store, days: float, dry_run: bool) -> Pruned:
    """Threads go first and snapshots last, so that whatever a kill leaves is still on record for the next prune."""
    cutoff = time.time() - days * DAY_SECONDS
    old = {id: is_current for id, updated, is_current in store.ages() if updated <= cutoff}
    ids, threads = list(old), 0
    removed: list[str] = []
    with explained():
        async with Engine(store.home / "processes" / "prune") as engine:
            for start in range(0, len(ids), BATCH):
                with ExitStack() as locks:
                    batch = [w for w in store.get_all(ids[start : start + BATCH]) if _is_finished(w, old[w.id])]
                    batch = [w for w in batch if locks.enter_context(store.lock(w.id)).acquire()]
                    # Read again, now that no job can change them.
                    batch = [w for w in store.get_all([w.id for w in batch]) if _is_finished(w, old[w.id])]
                    removed += [w.id for w in batch]
                    threads += sum(len(w.threads) for w in batch)
                    if dry_run:
                        continue
                    for thread in (thread for w in batch for thread in w.threads):
                        await engine.codex(config.load().settings.codex).delete_thread(thread)
                    store.remove(batch)
                for workflow in batch:
                    _remove_files(store, workflow.id)
    kept = {id for id, _, _ in store.ages()} - set(removed)
    freed = prune_snapshots(store.home, _needed_trees(store, sorted(kept)), dry_run)
    return Pruned(dry_run, tuple(removed), threads, freed, len(kept))


def _is_finished(workflow: Workflow, is_current: bool) -> bool:
    if not is_current or workflow.phase == "cancelled" or workflow.job is None:
        return True
    awaits_work = any(each.blocks for each in workflow.requirements) or any(each.blocks for each in workflow.ledger)
    return workflow.outcome.status in ("passed", "no_changes") and not awaits_work


def _remove_files(store: Store, id: str) -> None:
    for kind in ("lock", "progress"):
        with suppress(OSError):
            store.job_file(id, kind).unlink()
    records = store.home / "processes" / id
    if not list_leftovers(records):
        shutil.rmtree(records, ignore_errors=True)


def _needed_trees(store: Store, ids: list[str]) -> dict[Path, set[str]]:
    needed: dict[Path, set[str]] = defaultdict(set)
    for start in range(0, len(ids), BATCH):
        for w in store.get_all(ids[start : start + BATCH]):
            trees = {w.base.tree, w.outcome.tree, *(round.tree for round in w.rounds)}
            needed[Path(w.seat.root)].update(tree for tree in trees if tree)
    return needed
