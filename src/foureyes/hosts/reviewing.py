"""The gate's review, which must end before its host loses patience, and must not outlive it."""

import asyncio

from foureyes.domain.errors import FoureyesError
from foureyes.domain.result import Result, result_of
from foureyes.domain.workflow import Outcome
from foureyes.hosts.sessions import is_live
from foureyes.store.sessions import Session
from foureyes.workflow.job import Job
from foureyes.workflow.runner import run
from foureyes.workflow.signals import run_until_signalled

REVIEW_SECONDS = 780  # leaves time to clean up before the host's 900
HOST_POLL_SECONDS = 0.1


def review_for(session: Session, job: Job) -> Result:
    """A failure is a `not_reviewed` result. An interruption is raised, since trying again may well work."""
    try:
        result = run_until_signalled(_run_while_hosted(job, session))
    except TimeoutError:
        message = f"The review took longer than the {REVIEW_SECONDS} seconds that the gate has."
        return result_of(job.workflow, Outcome("not_reviewed", "timeout", message))
    except FoureyesError as error:
        return result_of(job.workflow, Outcome("not_reviewed", "error", str(error)))
    if result is None:
        raise FoureyesError("The review was interrupted. The next stop tries again.")
    return result


async def _run_while_hosted(job: Job, session: Session) -> Result:
    """A host that is killed leaves its hooks running, and tells them nothing."""

    async def cancel_when_orphaned() -> None:
        while is_live(session):
            await asyncio.sleep(HOST_POLL_SECONDS)
        review.cancel()

    review, watch = asyncio.create_task(run(job)), asyncio.create_task(cancel_when_orphaned())
    try:
        async with asyncio.timeout(REVIEW_SECONDS):
            return await review
    finally:
        watch.cancel()
