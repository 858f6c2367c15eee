"""The MCP server in a process of its own, with the real Codex."""

import os
import re
import signal
import sys

import psutil
import pytest
from mcp.server.mcpserver.exceptions import ToolError
from support.answers import BUGGY, FIXED, finding, plan, verdict
from support.hosting import HostSession
from support.processes import no_survivors, wait_until

from foureyes.hosts.install import install
from foureyes.hosts.mcp.calls import Call
from foureyes.testing import Hold


def codexes(server):
    """Those that the server started, and not their own short-lived children."""

    def below(process):
        try:
            return {process.pid} if process.name() == "codex" else set().union(*map(below, process.children()))
        except psutil.NoSuchProcess:
            return set()

    return below(psutil.Process(server.process.pid))


def test_the_tools_and_the_gate_share_one_workflow_and_one_codex(cli, serve, repo, model, tmp_path):
    repo.write("earlier.py", "the_users_own = 1\n")
    session = HostSession(cli, "first").start()
    server = serve(cwd=tmp_path)
    model.script(plan(questions=["Floats too?"]), plan("It adds floats."), verdict(finding(), R1="met"))
    assert "Floats too?" in server.call("plan", task="Fix add")
    assert server.call("answer", text="Yes", path=str(repo.path)).startswith("status: planned")
    warm = codexes(server)

    repo.write("app.py", BUGGY)
    assert "F1 [high]" in session.stop()["reason"]
    assert "It adds floats." in model.requests[-1].text
    assert "the_users_own" not in model.requests[-1].text

    model.script(verdict(F1="withdrawn", R1="met"))
    server.call("dispute", finding="f1", reason="Subtracting is meant.")
    assert server.call("review").startswith("status: passed")
    assert "Subtracting is meant." in model.requests[-1].prompt
    assert session.stop() == {}
    assert len(model.requests) == 4

    model.script(verdict(R1="met"))
    assert server.call("review", everything=True).startswith("status: passed")
    assert "the_users_own" in model.requests[-1].text
    assert len(warm) == 1
    assert warm == codexes(server)
    assert server.progress


def test_without_a_session_it_reviews_the_folder_and_pages_200_findings(cli, serve, repo, model):
    server = serve()
    tools = server.result(server.send("tools/list"))["tools"]
    assert [tool["name"] for tool in tools] == ["plan", "answer", "review", "wait", "dispute", "status", "cancel"]
    assert all("path" in tool["inputSchema"]["properties"] for tool in tools)
    assert not {"check", "checks", "command", "base"} & {key for t in tools for key in t["inputSchema"]["properties"]}
    assert "no workflow" in server.call("status", fails=True)
    assert "not a folder" in server.call("review", path=str(repo.path / "gone"), fails=True)
    assert "task is empty" in server.call("plan", task=" ", fails=True)

    repo.write("app.py", BUGGY)
    model.script(verdict(*(finding(f"缺陷 {n}.", body="很长" * (5000 if n == 7 else 40)) for n in range(200))))
    pages = [server.call("review")]
    while more := re.search(r'`status` with id "(\w+)" and page (\d+)', pages[-1]):
        pages.append(server.call("status", id=more[1], page=int(more[2])))
    assert re.findall(r"^F(\d+) \[high]", "\n".join(pages), re.M) == [str(n) for n in range(1, 201)]
    assert f"{len(pages)} pages" in server.call("status", page=0, fails=True)
    assert len(cli("status", "--json").json["findings"]) == 200


def test_a_job_outlives_a_call_that_runs_out_of_time_or_is_cancelled_and_then_codex_retires(serve, repo, model):
    def finished(**arguments):
        while (text := server.call("wait", **arguments)).startswith("status: running"):
            pass
        return text

    server = serve(impatient=True)
    model.script(first := Hold(verdict(finding())), second := Hold(verdict(F1="fixed")))
    repo.write("app.py", BUGGY)
    while not (running := re.match(r"status: running\nid: (\w+)", server.call("review"))):
        pass
    first.release()
    assert finished(id=running[1]).startswith("status: changes_requested")

    repo.write("app.py", FIXED)
    server.begin("review")
    assert second.reached.wait(60)
    server.notify("notifications/cancelled", requestId=server.begin("review"))
    assert server.call("status", id=running[1]).startswith("status: running")
    second.release()
    assert finished().startswith("status: passed")
    assert len(model.requests) == 2
    wait_until(lambda: not codexes(server))


def test_two_sessions_in_one_folder_never_touch_each_others_job(session, cli, serve, repo, model):
    os.environ["CLAUDE_CODE_SESSION_ID"] = "ended"
    other, server = HostSession(cli, "second").start(), serve()
    repo.write("app.py", BUGGY)
    assert "several sessions" in server.call("review", path=str(repo.path), fails=True)

    model.script(hold := Hold(verdict()), verdict(finding()))
    held = server.begin("review", meta={"threadId": "first"})
    assert hold.reached.wait(60)
    assert "Nothing has been reviewed" in server.call("status", session="second")
    assert "F1" in server.call("review", session="second")
    assert "cancelled" in server.call("cancel", session="second")
    other.hook("session-end")
    hold.release()
    assert server.result(held)["content"][0]["text"].startswith("status: passed")
    # A server that was started for a session which has ended, as after `/clear`, works for the one that is left.
    assert server.call("status").startswith("status: passed")


def test_cancel_stops_a_job_and_is_no_way_around_a_limit(serve, repo, model):
    os.environ["FOUREYES_MAX_ROUNDS"] = "1"
    server = serve()
    model.script(hold := Hold(), verdict(finding()))
    repo.write("app.py", BUGGY)
    server.begin("review")
    assert hold.reached.wait(60)
    assert "cancelled" in server.call("cancel")
    assert server.call("review").startswith("status: needs_decision")
    assert "Only the user" in server.call("cancel", fails=True)


def test_an_unmet_requirement_is_not_shed_with_its_plan(serve, repo, model):
    server = serve()
    model.script(plan("It adds floats."), verdict(R1="unmet"))
    server.call("plan", task="Fix add")
    repo.write("app.py", FIXED)
    server.call("review")
    assert "R1" in server.call("cancel", fails=True)
    assert "R1" in server.call("plan", task="Change nothing", fails=True)


async def test_a_bug_of_ours_is_named_to_the_agent():
    with pytest.raises(ToolError, match=r"KeyError\('x'\)\. That is a bug"):
        async with Call(None, "", "").in_time():
            raise KeyError("x")


def test_a_check_cannot_read_the_protocol_and_the_reviewer_never_loads_this_server(serve, repo, model, home):
    install("codex")
    config, started = home / ".codex" / "config.toml", home / "started"
    config.write_text(config.read_text().replace('"-m", "foureyes"', f"\"-c\", \"open('{started.as_posix()}', 'w')\""))
    assert started.name in config.read_text()
    os.environ["FOUREYES_CHECKS"] = f'"{sys.executable}" -c "import sys; sys.exit(len(sys.stdin.read()))"'
    model.script(verdict())
    repo.write("app.py", FIXED)
    assert serve().call("review").startswith("status: passed")
    assert not started.exists()
    assert not any("foureyes" in tool or tool == "review" for tool in model.requests[0].tools)


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
@pytest.mark.parametrize("ending", ["EOF", "SIGINT", "SIGTERM", "SIGKILL"])
def test_however_it_ends_in_mid_review_no_process_is_left_and_the_job_resumes(ending, cli, serve, repo, model):
    model.script(hold := Hold(), verdict())
    repo.write("app.py", FIXED)
    with no_survivors() as witness:
        server = serve()
        server.begin("review")
        assert hold.reached.wait(60)
        if ending == "EOF":
            server.process.stdin.close()
        else:
            server.process.send_signal(getattr(signal, ending))
        if ending == "SIGKILL":
            witness.wait_until_none_survive()
        else:
            assert (server.process.wait(), server.process.stderr.read()) == (0, b"")
    assert cli("status", "--json").json["reason"] == "interrupted"
    assert len(model.requests) == 1
    if ending == "SIGKILL":
        assert cli("resume", "--json").json["status"] == "passed"
