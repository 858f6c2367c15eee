"""Whatever happens to a workflow, and in whatever order, some things stay true."""

from contextlib import suppress

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foureyes.domain import events as e
from foureyes.domain.answers import Coverage, Ruling
from foureyes.domain.change import Base, FileStatus
from foureyes.domain.errors import UsageError
from foureyes.domain.findings import Entry
from foureyes.domain.plan import Plan, Requirement
from foureyes.domain.requests import ReviewRequest
from foureyes.domain.result import result_of
from foureyes.domain.transitions import TABLE, apply
from foureyes.domain.usage import Usage
from foureyes.domain.workflow import Outcome, Policy, Round, RunState, Seat, Workflow

START = Workflow(id="w", repository="r", seat=Seat("r"), base=Base("c", "base", ""), policy=Policy(max_rounds=3))
BEGAN = e.Began(ReviewRequest())

trees = st.sampled_from(["t1", "t2", "t3"])
bases = st.sampled_from(["base", "base", "base", "other"])
ids = st.sampled_from(["F1", "F2", "F3", "R1"])


def few(strategy):
    return st.lists(strategy, max_size=2).map(tuple)


def entry(title, blocking=True):
    fields = {"id": "", "severity": "high", "file": "a.py", "line": 1, "body": ""}
    return Entry(title=title, blocking=False, late=not blocking, anchors=(), fingerprint=title, **fields)


def reading(tree, base="base", reasons=(None,)):
    files = tuple(FileStatus(f"f{n}", reason is None, reason) for n, reason in enumerate(reasons))
    return Round(key=tree, base=base, tree=tree, files=files)


entries = st.builds(entry, st.sampled_from("abcd"), st.booleans())
reviews = st.builds(
    e.Reviewed,
    round=st.builds(reading, trees, bases, few(st.sampled_from([None, None, "binary", "withheld", "too large"]))),
    complete=st.sampled_from([True, True, False]),
    moved=st.sampled_from([False, False, True]),
    raised=few(entries),
    rulings=few(st.builds(Ruling, ids, st.sampled_from(["fixed", "open", "withdrawn"]))),
    coverage=few(st.builds(Coverage, ids, st.sampled_from(["met", "unmet"]))),
)
events = st.one_of(
    reviews,
    reviews.map(lambda event: event),
    st.sampled_from([BEGAN, e.Ended(), e.Extended(), e.Advanced(RunState()), e.Spent(Usage(1, 10, 0, 1))]),
    st.builds(e.Recalled, trees),
    st.builds(e.FileWaived, st.just("f0"), trees, st.just("fine")),
    st.builds(e.Disputed, ids, st.just("no")),
    st.builds(e.Waived, ids, st.just("fine")),
    st.builds(e.Revisited, few(entries), st.dictionaries(ids, st.just("again"), max_size=1)),
    st.builds(e.Rebased, st.builds(Base, st.just("c"), bases, st.just("")), st.booleans()),
    st.builds(e.Stopped, st.builds(Outcome, st.sampled_from(["passed", "not_reviewed"]), tree=trees)),
    st.just(e.Planned("task", Plan(summary="", requirements=(Requirement("R1", "works"),)))),
)


def history(sequence):
    """Each step that the table allows, as (before, event, after)."""
    workflow = apply(START, BEGAN)
    for event in sequence:
        with suppress(UsageError, ValueError):
            before, workflow = workflow, apply(workflow, event)
            yield before, event, workflow


@settings(max_examples=300)
@given(st.lists(events, max_size=14))
def test_no_sequence_gives_a_pass_with_an_open_blocker_an_unread_file_or_another_tree(sequence):
    read = []
    for _, event, workflow in history(sequence):
        if isinstance(event, e.Reviewed) and event.complete:
            read.append(event.round)
        result = result_of(workflow)
        if result.status != "passed":
            continue
        assert not any(finding.blocking for finding in result.findings)
        assert all(each.state in ("met", "waived") for each in workflow.requirements)
        unread = [file for file in result.files if not file.reviewed and file.path not in workflow.waived_files]
        assert all(file.reason in ("binary", "withheld") for file in unread)
        assert not unread or any(file.reviewed for file in result.files)
        assert any((round.base, round.tree) == (workflow.base.tree, result.tree) for round in read)
        assert not (isinstance(event, e.Reviewed) and event.moved)


@given(st.lists(events, max_size=14))
def test_only_a_ruling_or_a_waiver_closes_a_finding_and_ids_never_change(sequence):
    for before, event, after in history(sequence):
        assert [each.id for each in after.ledger] == [f"F{n + 1}" for n in range(len(after.ledger))]
        for was, now in zip(before.ledger, after.ledger[: len(before.ledger)], strict=True):
            assert was.fingerprint == now.fingerprint
            assert now.blocking or not was.blocking
            if was.state == "open" and now.state != "open":
                ruled = isinstance(event, e.Reviewed) and event.complete and Ruling(was.id, now.state) in event.rulings
                assert ruled or event == e.Waived(was.id, "fine")


@given(st.lists(events, max_size=8))
def test_a_workflow_survives_being_stored(sequence):
    for _, _, workflow in history(sequence):
        assert msgspec.json.decode(msgspec.json.encode(workflow), type=Workflow) == workflow


@given(st.lists(events, max_size=8))
def test_cancel_is_final(sequence):
    for _, _, workflow in history([e.Cancelled(), *sequence]):
        assert (workflow.phase, workflow.outcome.reason) == ("cancelled", "cancelled")


def test_the_table_has_every_event():
    assert set(TABLE) == set(e.Event.__subclasses__())


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_rulings_on_one_finding_open_wins(order):
    rulings = (Ruling("F1", "fixed"), Ruling("F1", "open"))[::order]
    sequence = [e.Reviewed(round=reading("t1"), raised=(entry("a"),)), e.Reviewed(round=reading("t2"), rulings=rulings)]
    assert list(history(sequence))[-1][2].outcome.status == "changes_requested"


def test_a_finding_that_is_ruled_fixed_and_reported_again_keeps_its_id():
    again = e.Reviewed(round=reading("t2"), raised=(entry("a"),), rulings=(Ruling("F1", "fixed"),))
    *_, (_, _, workflow) = history([e.Reviewed(round=reading("t1"), raised=(entry("a"),)), again])
    assert [(each.id, each.state) for each in workflow.ledger] == [("F1", "open")]


def test_a_dispute_that_arrives_during_a_round_waits_for_the_next():
    sequence = [e.Reviewed(round=reading("t1"), raised=(entry("a"),)), e.Disputed("F1", "no")]
    *_, (_, _, workflow) = history([*sequence, e.Reviewed(round=reading("t2"), heard={})])
    assert workflow.disputes == {"F1": "no"}
