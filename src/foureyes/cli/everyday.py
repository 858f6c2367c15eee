"""The commands that run all day. With no option to parse they skip click, whose import is an eighth of their time."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from foureyes.cli import output
from foureyes.workflow.project import Project


def status(project: Project, as_json: bool, id: str | None = None) -> int:
    return output.show(project.result(project.find(id)), as_json)


def verify(project: Project, as_json: bool, **subject: Any) -> int:
    from foureyes.workflow.verify import verify

    return output.show(verify(project, **subject), as_json)


def review(
    project: Project,
    as_json: bool,
    branches: Sequence[str] = (),
    background: bool = False,
    format: str | None = None,
    file: Path | None = None,
    **request: Any,
) -> int:
    from foureyes.cli import jobs
    from foureyes.workflow.prepare import prepare_review

    names = list(dict.fromkeys(branches))
    prepared = [prepare_review(project, branch=branch, **request) for branch in names or (None,)]
    if len(prepared) > 1 and not background:
        results = jobs.results_of_jobs(prepared, names)
    else:
        results = [jobs.result_of_job(job, background) for job in prepared]

    if as_json:
        output.write_json(results if len(results) > 1 else results[0], file)
    elif format or file or len(results) > 1:
        output.write_report(project, results, format or "text", file)
    else:
        output.show(results[0])
    return jobs.exit_code(results, background)
