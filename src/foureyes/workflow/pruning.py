"""Removing finished workflows, with their Codex threads and the snapshots that only they needed."""

import shutil
import time
from collections import defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec import Struct

from foureyes import config
from foureyes.domain.errors import UsageError
from foureyes.domain.workflow import Workflow
from foureyes.process import list_leftovers
from foureyes.store import Store
from foureyes.workflow.bases import follow_base
from foureyes.workflow.engine import Engine
from foureyes.workflow.failures import explained
from foureyes.workflow.project import Project
from foureyes.workspace import prune_snapshots

DAY_SECONDS = 24 * 3600
SESSION_DAYS = 7
BATCH = 100  # workflows locked at once


class Pruned(Struct, frozen=True):
    dry_run: bool
    workflows: tuple[str, ...]
    threads: int
    snapshot_bytes: int
    kept: int


async def prune(store: Store, days: float, dry_run: bool) -> Pruned:
    """Threads go first and snapshots last, so that whatever a kill leaves is still on record for the next prune."""
    now = time.time()
    old = {id: (is_current, now - at) for id, at, is_current in store.ages() if now - at >= days * DAY_SECONDS}
    ids, threads = list(old), 0
    removed: list[str] = []
    with explained():
        async with Engine(store.home / "processes" / "prune") as engine:
            for start in range(0, len(ids), BATCH):
                with ExitStack() as locks:
                    batch = [w for w in store.get_all(ids[start : start + BATCH]) if _is_finished(w, *old[w.id])]
                    batch = [w for w in batch if locks.enter_context(store.lock(w.id)).acquire()]
                    # A job may have run in one before it was locked.
                    batch = [w for w in store.get_all([w.id for w in batch]) if w in batch]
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


def _is_finished(workflow: Workflow, is_current: bool, age: float) -> bool:
    if not is_current:
        return True
    # A session may be live, and its workflow is all that knows where its work began.
    if workflow.seat.session and age < SESSION_DAYS * DAY_SECONDS:
        return False
    has_ended = workflow.phase == "cancelled" or workflow.job is None
    has_passed = workflow.outcome.status in ("passed", "no_changes") and not workflow.blockers
    return (has_ended or has_passed) and not _is_still_needed(workflow)


def _is_still_needed(workflow: Workflow) -> bool:
    """Whether it has a waiver for work that hasn't landed, or pins a base that would otherwise move past some."""
    if workflow.seat.subject or workflow.seat.session:
        return False
    with suppress(UsageError), Project(workflow.seat.root) as project:  # its folder or its branch may be gone
        tip = workflow.seat.branch or "HEAD"
        default = project.workspace.base(of=tip)
        has_waiver = workflow.waived_files or any(entry.state == "waived" for entry in workflow.ledger)
        if project.workspace.branch == workflow.seat.branch and follow_base(project, workflow).commit != default.commit:
            return True
        return bool(has_waiver) and default.tree != workflow.outcome.tree
    return False


def _remove_files(store: Store, id: str) -> None:
    for kind in ("lock", "queue", "progress"):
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
