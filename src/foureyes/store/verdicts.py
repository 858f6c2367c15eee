"""What holds for a whole repository, beyond any one workflow: its passes, rounds and findings."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from foureyes.domain.findings import RANK, Entry, Severity
from foureyes.domain.workflow import Seat, Workflow
from foureyes.store.database import Database


class Start(NamedTuple):
    """A base from which passes lead to a tree."""

    tree: str
    commit: str | None


class Verdicts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def update(self, before: Workflow, after: Workflow) -> None:
        if after.outcome != before.outcome:
            self._update_passes(after)
        if after.ledger is not before.ledger:
            self._update_findings(after, set(after.ledger) - set(before.ledger))
        for round in after.rounds[len(before.rounds) :]:
            self._database.query("REPLACE INTO rounds VALUES (?, ?, ?)", after.repository, round.key, after.id)

    def starts(self, repository: str, tree: str, block_on: Severity) -> Iterator[Start]:
        """Every base from which a chain of unscoped passes, each at least this strict, leads to the tree."""
        statement = "SELECT base_tree, base_commit, block_on FROM passes WHERE repository = ? AND tree = ?"
        seen, ends = {tree}, [tree]
        while ends:
            for base, commit, strictness in self._database.query(statement, repository, ends.pop()):
                if RANK[strictness] <= RANK[block_on]:
                    yield Start(base, commit)
                    if base not in seen:
                        seen.add(base)
                        ends.append(base)

    def findings(self, repository: str, tree: str) -> list[tuple[Seat, Entry]]:
        """The open blockers, and whatever a round left open in this tree, as they were last seen and where."""
        rows = self._database.query(
            """SELECT seat, entry FROM findings WHERE repository = ?1 AND blocks UNION
               SELECT seat, entry FROM left_open JOIN findings USING (repository, fingerprint)
               WHERE repository = ?1 AND tree = ?2""",
            repository,
            tree,
        )
        with self._database.explained():
            return [(msgspec.json.decode(seat, type=Seat), msgspec.json.decode(e, type=Entry)) for seat, e in rows]

    def was_searched_in_vain(self, seat: Seat, question: str) -> bool:
        statement = "SELECT 1 FROM vain_searches WHERE (root, subject, question) = (?, ?, ?)"
        return bool(self._database.query(statement, seat.root, seat.subject, question))

    def note_vain_search(self, seat: Seat, question: str) -> None:
        """The last search for blockers' code that found none, for each working tree and its index."""
        self._database.query("REPLACE INTO vain_searches VALUES (?, ?, ?)", seat.root, seat.subject, question)

    def _update_passes(self, w: Workflow) -> None:
        outcome, round = w.outcome, w.round_with(w.outcome.key)
        if outcome.status == "passed" and round and not round.scope:
            row = (w.repository, round.tree, round.base, w.policy.block_on, w.base.commit)
            self._database.query("REPLACE INTO passes VALUES (?, ?, ?, ?, ?)", *row)
        elif outcome.status in ("changes_requested", "needs_decision") and (round or outcome.checks):
            # The later word on a tree is the one that counts.
            self._database.query("DELETE FROM passes WHERE repository = ? AND tree = ?", w.repository, outcome.tree)

    def _update_findings(self, w: Workflow, changed: set[Entry]) -> None:
        for entry in changed:
            texts = (msgspec.json.encode(each).decode() for each in (w.seat, entry))
            row = (w.repository, entry.fingerprint, entry.blocks, *texts)
            self._database.query("REPLACE INTO findings VALUES (?, ?, ?, ?, ?)", *row)
            for tree in entry.open_in[-1:]:
                self._database.query("REPLACE INTO left_open VALUES (?, ?, ?)", w.repository, tree, entry.fingerprint)
