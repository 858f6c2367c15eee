"""Workflows, one line each."""

import time

from msgspec import Struct

from foureyes.domain.workflow import Status
from foureyes.workflow.project import Project


class Row(Struct, frozen=True, kw_only=True):
    workflow: str
    updated: str
    status: Status
    reason: str | None
    rounds: int
    blockers: int
    root: str
    subject: str
    task: str


def listing(project: Project, everywhere: bool, limit: int) -> list[Row]:
    rows = []
    for workflow, updated in project.store.recent(None if everywhere else project.root, limit):
        result, seat = project.result(workflow), workflow.seat
        row = Row(
            workflow=workflow.id,
            updated=time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(updated)),
            status=result.status,
            reason=result.reason,
            rounds=len(workflow.rounds),
            blockers=sum(finding.blocking for finding in result.findings),
            root=seat.root,
            subject=seat.subject or (f"session {seat.session}" if seat.session else seat.branch or "working tree"),
            task=workflow.task,
        )
        rows.append(row)
    return rows
