"""The process behind `--background`. It takes a workflow's id as its argument, and the request on stdin."""

import os
import sys
from contextlib import suppress

import msgspec

from foureyes.domain.errors import FoureyesError
from foureyes.domain.requests import AnyRequest
from foureyes.workflow.background import READY
from foureyes.workflow.job import Job
from foureyes.workflow.project import Project
from foureyes.workflow.runner import run
from foureyes.workflow.signals import run_until_signalled


def main() -> None:
    request = msgspec.json.Decoder(AnyRequest).decode(sys.stdin.buffer.read())
    try:
        with Project() as project:
            job = Job(project, project.enter(sys.argv[1]), request)
            run_until_signalled(run(job, on_running=lambda: _tell(READY)))
    except FoureyesError as error:
        _tell(str(error).encode(errors="replace"))


def _tell(word: bytes) -> None:
    with suppress(OSError):  # whoever started us reads one line and leaves
        os.write(sys.stdout.fileno(), word)


if __name__ == "__main__":
    main()
