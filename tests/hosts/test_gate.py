"""The stop gate, through the real hook command and the real Codex."""

import json
import os
import subprocess
import sys

import pytest
from support.answers import BUGGY, FIXED, NO_QUOTA, finding, verdict
from support.hosting import HostSession
from support.processes import no_survivors

from foureyes.hosts import gate, reviewing
from foureyes.hosts.payload import Payload
from foureyes.hosts.sessions import enter
from foureyes.testing import Hold, HttpError
from foureyes.workflow.project import Project

HEAVY = {"asyncio", "mcp", "psutil", "rich", "foureyes.codex"}


def assert_passes_lightly(session):
    done = session.cli("hook", "stop", input=session.payload(), env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.err.splitlines()}
    assert (done.code, done.out) == (0, "")
    assert "foureyes.hosts.gate" in imported
    assert not imported & HEAVY


def rule(repo, **payload):
    """The gate in this process, which is quicker where a test needs many stops."""
    with Project(repo.path, "first") as project:
        return gate.Gate(project, enter(project, "claude"), Payload("first", **payload)).rule()


def test_an_answer_to_a_question_passes_without_codex_even_beside_the_users_own_edits(cli, repo, model):
    repo.write("app.py", BUGGY)
    assert_passes_lightly(HostSession(cli, "first").start())
    assert model.requests == []


def test_a_finding_blocks_even_once_committed_and_the_fix_is_reviewed(session, repo, model):
    model.script(verdict(finding()), verdict(F1="fixed"))
    repo.write("app.py", BUGGY)
    repo.commit()
    with no_survivors():
        blocked = session.stop(stop_hook_active=False)
    assert blocked["decision"] == "block"
    assert "F1 [high] add subtracts" in blocked["reason"]

    repo.write("app.py", FIXED)
    assert session.stop(stop_hook_active=True) == {}
    assert_passes_lightly(session)
    assert len(model.requests) == 2


def test_a_pass_from_the_users_own_review_counts(session, cli, repo, model):
    model.script(verdict())
    repo.write("app.py", FIXED)
    assert cli("review").code == 0
    assert_passes_lightly(session)


def test_cancelling_after_a_commit_hides_nothing(session, cli, repo, model):
    model.script(verdict(finding()))
    repo.write("app.py", BUGGY)
    repo.commit()
    assert cli("cancel", env={"CLAUDE_CODE_SESSION_ID": session.id}).code == 0
    assert "add subtracts" in rule(repo).order


def test_an_agent_that_changes_nothing_is_let_go_visibly_and_not_blocked_on_later_turns(session, repo, model):
    model.script(verdict(finding()), verdict(F1="open"))
    repo.write("app.py", BUGGY)
    assert [bool(rule(repo).order) for _ in range(3)] == [True, True, False]

    later = session.stop()
    assert list(later) == ["systemMessage"]
    assert "not passed" in later["systemMessage"]
    assert "F1 add subtracts" in later["systemMessage"]
    assert len(model.requests) == 1

    repo.write("app.py", BUGGY + "x = 1\n")
    assert rule(repo).order


def test_a_question_after_the_user_broke_off_a_blocked_turn_is_not_blocked(session, repo, model):
    model.script(verdict(finding()))
    repo.write("app.py", BUGGY)
    assert rule(repo, prompt_id="one", stop_hook_active=False).order
    ruling = rule(repo, prompt_id="two", stop_hook_active=False)
    assert not ruling.order
    assert "F1" in ruling.warning


def test_a_check_that_keeps_failing_ends_below_the_hosts_cap(session, repo, model):
    os.environ["FOUREYES_CHECKS"] = "exit 1"
    rulings = []
    for attempt in range(gate.MAX_BLOCKS + 1):
        repo.write("app.py", f"x = {attempt}\n")
        rulings.append(rule(repo, stop_hook_active=attempt > 0))
    assert all("exit 1" in each.order for each in rulings[:-1])
    assert not rulings[-1].order
    assert "the check exit 1" in rulings[-1].warning
    assert gate.MAX_BLOCKS < 8
    assert model.requests == []


def test_the_round_limit_goes_to_the_user(repo, model):
    os.environ["FOUREYES_MAX_ROUNDS"] = "1"
    model.script(verdict(finding()))
    repo.write("app.py", BUGGY)
    ruling = rule(repo)
    assert not ruling.order
    assert "needs your decision" in ruling.warning


@pytest.mark.parametrize(("refusal", "reason"), [(NO_QUOTA, "quota"), (HttpError(401), "login")])
def test_without_quota_or_login_the_stop_is_allowed_visibly_with_no_loop(refusal, reason, repo, model, codex_home):
    model.configure(codex_home, request_max_retries=0, stream_max_retries=0)
    model.default = refusal
    repo.write("app.py", BUGGY)
    first, asked = rule(repo), len(model.requests)
    assert not first.order
    assert f"not reviewed ({reason})" in first.warning
    assert rule(repo) == first
    assert len(model.requests) == asked


def test_a_review_that_would_outlast_the_host_is_ended(repo, model, monkeypatch):
    monkeypatch.setattr(reviewing, "REVIEW_SECONDS", 0.5)
    model.script(Hold())
    repo.write("app.py", BUGGY)
    with no_survivors():
        assert "not reviewed (timeout)" in rule(repo).warning


def test_a_pass_that_left_a_file_unread_says_so(session, repo, model):
    model.script(verdict())
    repo.write("app.py", FIXED)
    repo.write(".env", "KEY=hunter2hunter2\n")
    assert rule(repo) == gate.Ruling(warning="foureyes: passed. Not reviewed: .env (withheld).")


def test_without_session_start_and_with_stdin_left_open_the_change_is_reviewed(cli, repo, model):
    model.script(verdict(finding()))
    repo.write("app.py", BUGGY)
    hook = HostSession(cli, "first").begin_hook("stop")
    assert hook.wait() == 0
    assert json.loads(hook.stdout.read())["decision"] == "block"


def test_an_agent_that_wandered_off_is_still_gated(session, repo, model, tmp_path):
    model.script(verdict(finding()))
    repo.write("app.py", BUGGY)
    assert session.stop(cwd=str(tmp_path), last_assistant_message="cut \ud83d")["decision"] == "block"


def test_a_payload_past_the_limit_is_named(cli):
    payload = json.dumps({"session_id": "s", "text": "x" * 20_000_000}).encode()
    assert "20,000,000 bytes" in cli("hook", "stop", input=payload).json["systemMessage"]


def test_no_failure_of_ours_blocks_or_exits_with_2(cli, repo, home):
    session = HostSession(cli, "first")
    repo.write("app.py", BUGGY)
    answers = [
        *(cli("hook", "stop", input=payload).json for payload in (b"", b"\xff{]}", b'{"session_id": 1}')),
        session.stop(cwd=str(repo.path / "gone")),
        session.stop(cwd=str(home)),
        session.stop(env={"FOUREYES_MAX_ROUNDS": "many"}),
        session.stop(env={"FOUREYES_HOME": str(repo.path / "app.py")}),
        session.stop(env={"FOUREYES_CODEX": str(home / "no-codex")}),
    ]
    for answer in answers:
        assert list(answer) == ["systemMessage"]
        assert "not reviewed" in answer["systemMessage"]
    assert [cli("hook", *arguments).code for arguments in (["stopp"], ["stop", "--host"])] == [3, 3]


def test_the_gate_can_be_switched_off(cli, repo, home):
    repo.write("app.py", BUGGY)
    assert HostSession(cli, "first").stop(env={"FOUREYES_GATE": "off"}) == {}
    assert not (home / "foureyes").exists()


@pytest.mark.skipif(os.name == "nt", reason="The hook runs in a POSIX shell.")
def test_a_session_is_listed_until_it_ends_or_its_host_dies(session, cli):
    host = "import subprocess, sys; subprocess.run(sys.argv[1], shell=True); print(flush=True); input()"
    hook = f"echo '{HostSession(cli, 'second').payload().decode()}' | {sys.executable} -m foureyes hook session-start"
    with subprocess.Popen([sys.executable, "-c", host, hook], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        assert [row["session"] for row in cli("sessions", "--json").json] == ["first", "second"]
        other.kill()
    assert "second" not in cli("sessions").out
    session.hook("session-end")
    assert cli("sessions", "--all", "--json").json == []


def test_compaction_pins_nothing_even_if_the_start_was_missed(cli, repo, model):
    model.script(verdict(finding()))
    repo.write("app.py", BUGGY)
    assert HostSession(cli, "first").hook("session-start", source="compact") == {}
    assert "add subtracts" in rule(repo).order


def test_resuming_keeps_the_base_and_clearing_says_what_it_leaves_out(session, cli, repo, model):
    model.script(verdict(finding()))
    assert HostSession(cli, "clean").hook("session-start", source="clear") == {}
    repo.write("app.py", BUGGY)
    session.hook("session-end")
    assert "have not passed" in HostSession(cli, "second").hook("session-start", source="clear")["systemMessage"]
    assert session.hook("session-start", source="resume") == {}
    assert "add subtracts" in rule(repo).order


def test_edits_in_a_worktree_that_the_agent_has_left_are_named(session, repo, model, tmp_path):
    model.script(verdict(finding()))
    other = tmp_path / "other"
    repo.git("worktree", "add", "-q", str(other))
    repo.write("app.py", BUGGY)
    assert f"not reviewed: the changes in {repo.path}" in session.stop(cwd=str(other))["systemMessage"]
    assert "add subtracts" in rule(repo).order


def test_commits_on_a_branch_that_the_agent_has_left_are_named_until_they_pass(session, cli, repo, model):
    model.script(verdict())
    repo.git("branch", "nothing-new")
    repo.git("switch", "-qc", "topic")
    repo.write("app.py", FIXED)
    repo.commit()
    repo.git("switch", "-q", "main")
    assert "not reviewed: new commits on topic." in session.stop()["systemMessage"]
    assert cli("review", "--branch", "topic").code == 0
    assert session.stop() == {}
