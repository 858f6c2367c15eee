"""The findings of a workflow. Only a ruling or a waiver closes one."""

from collections.abc import Iterable

from msgspec.structs import replace

from foureyes.domain.answers import Ruling
from foureyes.domain.findings import RANK, Entry, Moment, State, Step

Ledger = tuple[Entry, ...]

SAME_PLACE = 3  # lines


def mark(entry: Entry, round: int, step: Step, text: str = "", *, state: State | None = None) -> Entry:
    return replace(entry, state=state or entry.state, history=(*entry.history, Moment(round, step, text)))


def rule(ledger: Ledger, rulings: Iterable[Ruling], round: int) -> Ledger:
    """Apply rulings to open findings. Of two on one finding, `open` wins."""
    said = {r.id.strip().upper(): r for r in sorted(rulings, key=lambda r: r.status == "open")}

    def ruled(entry: Entry) -> Entry:
        ruling = said.get(entry.id)
        if ruling is None or entry.state != "open":
            return entry
        return mark(
            entry, round, "upheld" if ruling.status == "open" else ruling.status, ruling.reason, state=ruling.status
        )

    return tuple(map(ruled, ledger))


def admit(ledger: Ledger, raised: Iterable[Entry], round: int) -> Ledger:
    """Give new findings their ids. One that repeats an earlier finding keeps that open instead, unless it is waived."""
    entries = list(ledger)
    for new in raised:
        known = next((n for n, old in enumerate(ledger) if _same_defect(old, new)), None)
        if known is None:
            entries.append(mark(replace(new, id=f"F{len(entries) + 1}"), round, "opened"))
        elif (old := entries[known]).state != "waived" or RANK[new.severity] > RANK[old.severity]:
            severity = max(old.severity, new.severity, key=RANK.__getitem__)
            body = old.body if new.body in old.body else f"{old.body}\n\n{new.body}"
            old = replace(old, severity=severity, blocking=old.blocking or new.blocking, body=body)
            entries[known] = old if old.state == "open" else mark(old, round, "reopened", state="open")
    return tuple(entries)


def carry(ledger: Ledger, inherited: Iterable[Entry], round: int) -> Ledger:
    """Take over the findings of other workflows, under new ids."""
    entries, known = list(ledger), {entry.fingerprint for entry in ledger}
    for entry in inherited:
        if entry.fingerprint not in known:
            known.add(entry.fingerprint)
            entries.append(mark(replace(entry, id=f"F{len(entries) + 1}", history=()), round, "carried"))
    return tuple(entries)


def note_open(ledger: Ledger, tree: str) -> Ledger:
    """Remember what is open in this tree, and forget what has just been ruled fixed in it."""

    def noted(entry: Entry) -> Entry:
        if entry.state == "open" and tree not in entry.open_in:
            return replace(entry, open_in=(*entry.open_in, tree))
        if entry.state == "fixed" and tree in entry.open_in:
            return replace(entry, open_in=tuple(each for each in entry.open_in if each != tree))
        return entry

    return tuple(map(noted, ledger))


def as_of(tree: str, entries: Iterable[Entry]) -> Ledger:
    """The findings that a round left open in this very tree. What was fixed since isn't fixed in it."""
    found = (entry for entry in entries if tree in entry.open_in and entry.state != "withdrawn")
    return tuple(replace(entry, state="open") if entry.state == "fixed" else entry for entry in found)


def _same_defect(old: Entry, new: Entry) -> bool:
    return (
        old.file == new.file
        and old.title.casefold() == new.title.casefold()
        and abs((old.line or 0) - (new.line or 0)) <= SAME_PLACE
    )
