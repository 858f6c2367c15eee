import asyncio
import os
import shlex
import signal
import subprocess

import pytest
from support.answers import BUGGY, FIXED, NO_QUOTA, finding, verdict
from support.processes import Witness, no_survivors

import foureyes
from foureyes.testing import Hold, Shell
from foureyes.workflow import reading

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")


@pytest.fixture(autouse=True)
def change(repo):
    repo.write("app.py", BUGGY)


@pytest.fixture
def hold(model):
    """Keeps the first turn open."""
    hold = Hold(verdict(finding()))
    model.script(hold)
    return hold


def test_a_background_job_can_be_watched_and_waited_for(cli, model):
    hold = Hold(verdict(finding()))
    model.script(Shell("cat app.py"), hold)
    with Witness() as witness:
        started = cli("review", "--background", "--json")
        assert (started.code, started.json["status"]) == (0, "running")
        assert (cli("status").code, cli("wait", "--timeout", "0").code) == (5, 5)
        assert hold.reached.wait(60)
        waiter = cli.start("wait", started.json["workflow"], "--json")
        assert waiter.stderr.readline().strip()
        hold.release()
        done = cli.finish(waiter)
        witness.wait_until_none_survive()
    assert (done.code, done.json["findings"][0]["id"]) == (1, "F1")


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_interrupts_the_turn_and_cleans_up(cli, model, hold, codex_home, name):
    with no_survivors():
        review = cli.start("review", "--json", start_new_session=True)
        assert hold.reached.wait(60)
        os.killpg(review.pid, getattr(signal, name))
        done = cli.finish(review)
    assert (done.code, done.json["reason"]) == (3, "interrupted")
    assert list(codex_home.glob("sessions/**/*.jsonl")) == []


def test_a_killed_job_leaves_no_process_shows_as_interrupted_and_resumes(cli, model, hold, codex_home):
    with Witness() as witness:
        review = cli.start("review", "--focus", "signs")
        assert hold.reached.wait(60)
        review.kill()
        review.wait()
        witness.wait_until_none_survive()
    status = cli("status", "--json")
    assert (status.code, status.json["reason"], len(model.requests)) == (3, "interrupted", 1)
    model.script(verdict())
    assert cli("resume", "--json").json["status"] == "passed"
    assert "signs" in model.requests[1].prompt
    assert list(codex_home.glob("sessions/**/*.jsonl")) == []


async def test_an_answer_is_stored_before_anything_else_can_fail(repo, model, monkeypatch):
    def fail(*_):
        raise OSError("the disk went away")

    model.script(verdict(finding()), verdict(F1="fixed"))
    with monkeypatch.context() as broken:
        broken.setattr(reading, "locate", fail)
        assert (await foureyes.review(repo.path)).status == "not_reviewed"
    result = await foureyes.review(repo.path)
    assert (result.status, result.usage.turns, len(model.requests)) == ("changes_requested", 1, 1)
    repo.write("app.py", FIXED)
    assert (await foureyes.review(repo.path)).status == "passed"


def test_cancel_from_another_terminal_is_final(cli, model, hold):
    with no_survivors():
        review = cli.start("review", "--json")
        assert hold.reached.wait(60)
        assert cli("cancel").code == 0
        done = cli.finish(review)
    assert (done.code, done.json["reason"], cli("resume").code) == (3, "cancelled", 2)
    model.script(verdict())
    assert cli("review", "--json").json["workflow"] != done.json["workflow"]


async def test_cancelling_the_python_call_leaves_no_process(repo, hold):
    with no_survivors():
        task = asyncio.create_task(foureyes.review(repo.path))
        await hold.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task


def test_twenty_identical_requests_at_once_make_one_model_call(cli, model):
    model.script(verdict(finding()))
    reviews = [cli.start("review", "--json") for _ in range(20)]
    results = [cli.finish(review).json for review in reviews]
    assert results == [results[0]] * 20
    assert (results[0]["status"], len(model.requests)) == ("changes_requested", 1)


async def test_a_request_that_joined_a_failing_job_shares_its_failure(repo, model):
    hold = Hold(NO_QUOTA)
    model.script(hold)
    first = asyncio.create_task(foureyes.review(repo.path))
    await hold.wait()
    second = await foureyes.review(repo.path, on_progress=lambda _: hold.release())
    assert (second, second.reason, len(model.requests)) == (await first, "quota", 1)


def test_handoff_prints_a_command_that_works_and_the_thread_is_never_used_again(cli, model, repo):
    model.script(verdict(finding()), "Because of the sign.", verdict(F1="fixed"))
    cli("review")
    with no_survivors():
        handoff = cli("handoff", "--json").json

    # `exec resume` is the same resume without the full-screen interface.
    codex, resume, *flags, thread = shlex.split(handoff["command"])
    subprocess.run([codex, "exec", *flags, resume, thread, "Why?"], stdin=subprocess.DEVNULL, check=True)
    assert "add subtracts" in model.requests[1].text

    repo.write("app.py", FIXED)
    assert cli("review").code == 0
    assert model.requests[2].cache_key != thread == model.requests[1].cache_key


def test_prune_removes_only_finished_workflows_and_only_when_told(cli, model, repo, codex_home):
    def listed():
        return {row["subject"]: row["status"] for row in cli("list", "--json").json}

    hold = Hold(verdict())
    model.script(verdict(), verdict(finding(file="open.py", line=1)), hold)
    cli("review")
    repo.git("checkout", "-qb", "open")
    repo.write("open.py", "unfinished = 'and not yet fixed'\n")
    cli("review")
    repo.git("add", "app.py")
    running = cli.start("review", "--staged", "--focus", "signs")
    assert hold.reached.wait(60)

    everything = {"main": "passed", "open": "changes_requested", "staged": "running"}
    assert (cli("prune", "--json").json["threads"], listed()) == (1, everything)
    assert cli("prune", "--yes", "--older-than", "1", "--json").json["workflows"] == []
    assert cli("prune", "--yes").code == 0
    assert listed() == {"open": "changes_requested", "staged": "running"}
    assert len(list(codex_home.glob("archived_sessions/**/*.jsonl"))) == 1
    hold.release()
    assert cli.finish(running).code == 0

    usage = cli("usage", "--json").json
    assert usage["total"] == {"turns": 3, "input": 300, "cached": 120, "output": 30}
    assert [(day["repository"], day["model"]) for day in usage["days"]] == [(str(repo.path), "gpt-5.5")]
    assert "40%" in cli("usage").out


def test_wait_covers_the_jobs_that_are_queued(cli, model, repo):
    repo.write("README.md", "Words.\n")
    hold = Hold(verdict())
    model.script(hold, verdict(finding()))
    with Witness() as witness:
        assert (cli("review", "README.md", "--background").code, cli("review", "--background").code) == (0, 0)
        waiter = cli.start("wait")
        assert waiter.stderr.readline().strip()
        hold.release()
        assert cli.finish(waiter).code == 1
        witness.wait_until_none_survive()


def test_starting_over_ends_the_job_that_was_running(cli, model, hold):
    review = cli.start("review", "--json")
    assert hold.reached.wait(60)
    model.script(verdict())
    assert cli("review", "--new").code == 0
    assert cli.finish(review).json["reason"] == "cancelled"
