"""A host's events. The host takes exit code 2 as an order to its agent, so only a dispatched plan may cause it."""

import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from foureyes.domain.text import digest, one_line
from foureyes.hosts import dispatching, omissions
from foureyes.hosts.failures import in_words
from foureyes.hosts.gate import Gate
from foureyes.hosts.payload import Payload, read_payload
from foureyes.hosts.sessions import enter, gate_is_off, is_live
from foureyes.store.sessions import Sessions
from foureyes.workflow.project import Project

WAKE_THE_AGENT = 2
INBOX_POLL_SECONDS = 0.2


def handle(event: str, host: str) -> int:
    """Return the exit code. When we fail, the user is told and the host carries on."""
    if gate_is_off():
        return 0
    try:
        payload = read_payload()
        with Project(payload.cwd, payload.session_id) as project:
            return EVENTS[event](project, payload, host)
    except Exception as error:
        failure = "not reviewed" if event == "stop" else f"the {event} hook failed"
        _answer([one_line(f"foureyes: {failure}. {in_words(error)}", 1000)])
        return 0


def _answer(warnings: list[str], order: str = "") -> None:
    answer = {"systemMessage": "\n".join(filter(None, warnings))} if any(warnings) else {}
    answer |= {"decision": "block", "reason": order} if order else {}
    if answer:
        print(json.dumps(answer))


def _session_start(project: Project, payload: Payload, host: str) -> int:
    from foureyes.workflow.seats import pin_session

    if payload.source == "compact":  # it is in mid-work, and a base pinned now would hide that work
        return 0
    enter(project, host, afresh=True)
    is_new = project.store.at(project.seat()) is None
    workflow = pin_session(project)
    if is_new and payload.source != "startup":
        _answer([omissions.before_session(project, workflow)])
    return 0


def _stop(project: Project, payload: Payload, host: str) -> int:
    known = Sessions(project.store.database).get(payload.session_id)
    session = enter(project, host)
    warnings = [omissions.on_other_branches(project, (known or session).seen)]
    if known and known.root != session.root:
        warnings.append(omissions.in_former_worktree(known))
    ruling = Gate(project, session, payload).rule()
    _answer([ruling.warning, *warnings], ruling.order)
    return 0


def _session_end(project: Project, payload: Payload, host: str) -> int:
    Sessions(project.store.database).end(payload.session_id)
    dispatching.unsettled(project, payload.session_id)  # settles them, so that none turns up if it is resumed
    with suppress(OSError):
        project.store.job_file(_inbox_name(payload), "lock").unlink()
    return 0


def _inbox(project: Project, payload: Payload, host: str) -> int:
    """Wait for a plan. The host starts a waiter at every stop, and a lock leaves one of them."""
    sessions, id = Sessions(project.store.database), payload.session_id
    if not is_live(sessions.get(id)):  # following a live one to another worktree is the gate's business
        enter(project, host)
    with project.store.lock(_inbox_name(payload)) as lock:
        if not lock.acquire():
            return 0
        while (session := sessions.get(id)) and is_live(session):
            if order := dispatching.deliver(project, session):
                print(order, file=sys.stderr)
                return WAKE_THE_AGENT
            time.sleep(INBOX_POLL_SECONDS)
    return 0


def _inbox_name(payload: Payload) -> str:
    return f"inbox-{digest(payload.session_id)}"


EVENTS: dict[str, Callable[[Project, Payload, str], int]] = {
    "session-start": _session_start,
    "stop": _stop,
    "session-end": _session_end,
    "inbox": _inbox,
}
