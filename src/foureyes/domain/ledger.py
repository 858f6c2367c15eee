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
            old = replace(old, severity=severity, blocking=old.blocking or new.blocking, body=new.body)
            entries[known] = old if old.state == "open" else mark(old, round, "reopened", state="open")
    return tuple(entries)


def carry(ledger: Ledger, inherited: Iterable[Entry], round: int) -> Ledger:
    """Take over the findings of other workflows, under new ids."""
    entries = {entry.fingerprint: entry for entry in ledger}
    for entry in inherited:
        if entry.fingerprint not in entries:
            entries[entry.fingerprint] = mark(replace(entry, id=f"F{len(entries) + 1}", history=()), round, "carried")
    return tuple(entries.values())


def note_open(ledger: Ledger, tree: str) -> Ledger:
    return tuple(
        replace(e, open_in=(*e.open_in, tree)) if e.state == "open" and tree not in e.open_in else e for e in ledger
    )


def _same_defect(old: Entry, new: Entry) -> bool:
    return (
        old.file == new.file
        and old.title.casefold() == new.title.casefold()
        and abs((old.line or 0) - (new.line or 0)) <= SAME_PLACE
    )
