"""Results to report on."""

import difflib

from msgspec.structs import replace

from foureyes.domain.change import FileChange, account_for
from foureyes.domain.dossier import Dossier
from foureyes.domain.findings import Excerpt, Finding, Moment
from foureyes.domain.places import Source, excerpt_of
from foureyes.domain.plan import Plan, Requirement
from foureyes.domain.result import Result
from foureyes.domain.usage import Usage
from foureyes.domain.workflow import Check, Round

BASE, TREE = "4be1c07a92d35f68" * 2 + "0" * 8, "9f27d3e1b8c4a605" * 2 + "0" * 8

CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic"]

BEFORE = '''\
def refund(order: Order) -> Refund:
    """Give back what the customer paid."""
    amount = order.total
    payment = gateway.refund(order.payment_id, amount)
    return Refund(order.id, amount, payment.reference)
'''
AFTER = '''\
def refund(order: Order, amount: Decimal | None = None) -> Refund:
    """Give back `amount`, or all that the customer paid."""
    amount = amount or order.total
    if amount > order.total:
        raise RefundError(f"Order {order.id} was only {order.total}.")
    payment = gateway.refund(order.payment_id, amount)
    return Refund(order.id, amount, payment.reference)
'''


def change(path, before, after):
    patch = "".join(difflib.unified_diff(before.splitlines(True), after.splitlines(True), f"a/{path}", f"b/{path}"))
    return FileChange(path, None, "modified" if before else "added", patch)


def finding(id="F1", **fields):
    usual = {
        "severity": "high",
        "blocking": True,
        "file": "shop/refunds.py",
        "line": 3,
        "title": "Title",
        "body": "Body",
    }
    return Finding(id=id, **{**usual, "fingerprint": f"print-of-{id}", **fields})


def result(status="changes_requested", **fields):
    usual = {"workflow": "7c1e5a90", "round": 1, "base": BASE, "base_label": "merge base with main", "tree": TREE}
    return Result(status=status, **usual | fields)


def third_round():
    """A review with something of everything."""
    changes = (FileChange(".env", None, "modified", "", "withheld"), change("shop/refunds.py", BEFORE, AFTER))
    findings = (
        finding(
            "F4",
            line=4,
            title="Repeated refunds can exceed what was paid",
            body="The guard ignores earlier refunds: two calls of `refund(order, 60)` on an order of 100 pay out 120.",
            excerpt=excerpt_of(Source(AFTER), 4),
            history=(Moment(3, "opened"),),
        ),
        finding(
            "F2",
            severity="medium",
            title="A refund of zero gives back the whole order",
            body="`Decimal(0)` is falsy, so it is replaced by `order.total`. Test for `None` instead.",
            excerpt=excerpt_of(Source(AFTER), 3),
            history=(
                Moment(1, "opened"),
                Moment(2, "disputed", "The form rejects zero."),
                Moment(3, "upheld", "The bulk import doesn't use the form."),
            ),
        ),
        finding(
            "F5",
            severity="low",
            blocking=False,
            file="shop/mail.py",
            line=12,
            title="The receipt still says “in full”",
            body="A customer who gets part of an order back is told that all of it was refunded.",
            excerpt=Excerpt(11, ("def receipt(refund):", '    return "Refunded in full."')),
            history=(Moment(3, "opened"),),
        ),
        finding(
            "F1",
            severity="critical",
            blocking=False,
            state="fixed",
            title="Any amount can be refunded",
            body="Nothing limits `amount`.",
            history=(Moment(1, "opened"), Moment(2, "fixed", "It is checked against the total.")),
        ),
        finding(
            "F3",
            severity="medium",
            blocking=False,
            state="waived",
            line=6,
            title="The gateway call has no timeout",
            body="A slow gateway holds the request.",
            history=(Moment(1, "opened"), Moment(2, "waived", "The client sets one.")),
        ),
    )
    requirements = (
        Requirement("R1", "Part of an order can be refunded.", "met"),
        Requirement("R2", "Refunds never add up to more than was paid.", "unmet", "Earlier refunds are not counted."),
        Requirement("R3", "Existing callers still refund in full.", "met"),
    )
    usages = (Usage(1, 18_400, 0, 2_150), Usage(1, 21_900, 18_300, 960), Usage(1, 24_300, 21_800, 1_420))
    files = account_for(changes)
    first = Round(key="", base=BASE, tree=TREE, files=files, status="changes_requested")
    rounds = tuple(replace(first, number=n, at=1.8e9 + 420 * n, usage=usage) for n, usage in enumerate(usages, 1))
    outcome = result(
        round=3,
        task="Allow partial refunds",
        summary="Partial refunds work, but the new guard looks at one refund at a time, and zero is taken for “all”.",
        findings=findings,
        files=files,
        plan=Plan(summary="Add an amount.", steps=("Take an amount.", "Check it."), requirements=requirements),
        checks=(Check("pytest -q", 0, "48 passed"),),
        test_gaps=("No test refunds one order twice.",),
        usage=usages[-1],
        model="gpt-5.5",
        effort="high",
    )
    return Dossier(outcome, rounds, changes)


def large(files=500, findings=200, lines=60):
    """A change of `files` new files, with one finding in each of the first `findings`."""
    source = "".join(f"total_{n} = price(order, {n}) + len('item {n}')  # line {n}\n" for n in range(lines))
    changes = tuple(change(f"src/module_{n}.py", "", source) for n in range(files))
    found = tuple(
        finding(
            f"F{n + 1}",
            severity=("high", "low")[n % 2],
            file=changes[n].path,
            line=lines // 2,
            title=f"The total in module {n} is wrong",
            body="With an empty `order`, the price is counted twice. " * 8,
            excerpt=excerpt_of(Source(source), lines // 2),
        )
        for n in range(findings)
    )
    return Dossier(result(findings=found, files=account_for(changes)), changes=changes)
