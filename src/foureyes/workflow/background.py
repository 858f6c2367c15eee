"""Leaving a job running: a detached worker, which exits with its job."""

import subprocess
import sys

import msgspec

from foureyes.domain.errors import FoureyesError
from foureyes.domain.result import Result
from foureyes.workflow.job import Job

READY = b"running\n"


def start_in_background(job: Job) -> Result:
    """Return once the job shows as running, so that a `wait` straight after this one finds it."""
    project = job.project
    worker = subprocess.Popen(
        # -P keeps the folder under review off the import path.
        [sys.executable, "-P", "-m", "foureyes.workflow.worker", job.workflow.id],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0) | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    assert worker.stdin
    assert worker.stdout
    with worker.stdin, worker.stdout:
        worker.stdin.write(msgspec.json.encode(job.request))
        worker.stdin.close()
        word = worker.stdout.readline()
    if word != READY:
        worker.wait()
        raise FoureyesError(
            f"The background job did not start. {word.decode(errors='replace') or 'Run it in the foreground.'}"
        )
    return project.result(project.store.get(job.workflow.id))
