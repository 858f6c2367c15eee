"""Running a job in the foreground, with live progress, and the exchanges with a person that can follow it."""

from collections.abc import Sequence
from functools import partial

from foureyes.cli import person
from foureyes.cli.output import say, show
from foureyes.domain.result import Result
from foureyes.workflow.job import Job
from foureyes.workflow.prepare import prepare_answer, prepare_resume, stored_result


def result_of_job(job: Job, background: bool = False) -> Result:
    if result := stored_result(job):
        if result.status != "no_changes":
            say("Nothing has changed, so this is the stored result.")
        return result
    if background:
        from foureyes.workflow.background import start_in_background

        return start_in_background(job)

    job.launch_codex()
    from foureyes.report.live import live_progress
    from foureyes.workflow.runner import run
    from foureyes.workflow.signals import run_until_signalled

    with live_progress() as watch:
        ask_permission = partial(person.permit, watch) if person.is_present() else None
        return run_until_signalled(run(job, watch, ask_permission=ask_permission)) or _last_result(job)


def results_of_jobs(jobs: Sequence[Job], names: Sequence[str]) -> list[Result]:
    from foureyes.report.live import progress_table
    from foureyes.workflow.runner import run_all
    from foureyes.workflow.signals import run_until_signalled

    with progress_table(names) as watchers:
        return run_until_signalled(run_all(jobs, [watchers[name] for name in names])) or list(map(_last_result, jobs))


def see_through(job: Job, as_json: bool, background: bool = False) -> int:
    """Run a job and show its result. At a terminal, go on for as long as the person gives it what it needs."""
    result = result_of_job(job, background)
    while not (as_json or background) and person.is_present() and result.status == "needs_input" and result.plan:
        show(result)
        if result.reason == "approval" and person.confirm("The editing agent will now implement this plan."):
            job = prepare_resume(job.project, result.workflow, approve=True)
        elif result.reason == "questions" and (text := person.answer_questions(result.plan.questions)):
            job = prepare_answer(job.project, text, result.workflow)
        else:
            return result.exit_code
        result = result_of_job(job)
    show(result, as_json)
    return exit_code([result], background)


def exit_code(results: Sequence[Result], background: bool) -> int:
    """The highest. Leaving a job running is what `--background` asks for, so that is a success."""
    return max(0 if background and result.status == "running" else result.exit_code for result in results)


def _last_result(job: Job) -> Result:
    return job.project.result(job.project.store.get(job.workflow.id))
