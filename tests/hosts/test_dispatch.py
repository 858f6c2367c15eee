"""Plans sent to a live session, and the verdicts that come back."""

from support.answers import BUGGY, FIXED, finding, verdict
from support.hosting import HostSession
from support.processes import wait_until

PLAN = "Swap the operands of add. 交换"


def dispatch(cli, *arguments, plan=PLAN, **options):
    done = cli("dispatch", "--json", *arguments, input=plan.encode(), **options)
    assert done.code == 0, done
    return done.json


def test_a_plan_comes_at_the_next_stop_and_the_sender_gets_the_verdict_on_that_work(session, cli, repo, model):
    model.script(verdict(summary="Older work."), verdict(finding()), verdict(F1="fixed", summary="The plan is done."))
    repo.write("older.py", "x = 1\n")
    id = dispatch(cli, plan=f"\ufeff{PLAN}\r\n")["id"]
    assert session.stop()["reason"].endswith(f"\n{PLAN}")
    assert session.stop() == {}
    assert cli("wait", "--timeout", "0").code == 5

    waiter = cli.start("wait", id, "--json")
    repo.write("app.py", BUGGY)
    assert "F1" in session.stop()["reason"]
    assert PLAN in model.requests[-1].text
    repo.write("app.py", FIXED)
    assert session.stop() == {}
    result = cli.finish(waiter).json
    assert (result["status"], result["summary"]) == ("passed", "The plan is done.")


def test_a_plan_wakes_one_waiter_once(session, cli):
    waiters = [session.begin_hook("inbox") for _ in range(3)]
    wait_until(lambda: [each.poll() for each in waiters].count(0) == 2)
    [waiter] = [each for each in waiters if each.poll() is None]
    id = dispatch(cli)["id"]
    assert (waiter.wait(), waiter.stderr.read().decode().count(PLAN)) == (2, 1)
    assert session.stop() == {}

    assert cli("wait", id, "--timeout", "0").code == 5
    session.hook("session-end")
    assert cli("wait", id, "--json").json["reason"] == "session_ended"


def test_a_waiter_leaves_when_its_session_ends(session, cli):
    waiters = [session.begin_hook("inbox") for _ in range(2)]
    wait_until(lambda: [each.poll() for each in waiters].count(0) == 1)
    session.hook("session-end")
    assert [each.wait() for each in waiters] == [0, 0]


def test_the_target_is_never_guessed_and_is_never_the_sender(session, cli):
    other = HostSession(cli, "second").start()
    for arguments, plan, complaint in [
        ((), PLAN, "first (claude), second (claude)"),
        (("--to", "third"), PLAN, "no live session"),
        (("--to", "first"), " \n", "plan is empty"),
    ]:
        done = cli("dispatch", *arguments, input=plan.encode())
        assert done.code == 2
        assert complaint in done.err
    assert dispatch(cli, env={"CODEX_THREAD_ID": "first"})["session"] == "second"
    assert session.stop() == {}

    other.hook("session-end")
    assert other.start().stop() == {}


def test_a_pass_without_the_plan_is_not_the_verdict_that_the_sender_waits_for(session, cli, repo, model):
    model.script(verdict())
    id = dispatch(cli)["id"]
    assert PLAN in session.stop()["reason"]
    repo.write("app.py", FIXED)
    cli("cancel", env={"CLAUDE_CODE_SESSION_ID": session.id})
    session.stop()
    assert cli("wait", id, "--json").json["reason"] == "plan_dropped"


def test_delivering_a_plan_hides_no_edit(cli, repo, model):
    model.script(verdict(finding()))
    session = HostSession(cli, "first")
    repo.write("app.py", BUGGY)
    waiter = session.begin_hook("inbox")
    wait_until(lambda: cli("sessions", "--json").json)
    dispatch(cli)
    assert waiter.wait() == 2
    assert "F1" in session.stop()["reason"]
