"""`foureyes run` with the real editing agents. Only their models are scripted."""

import pytest
from support.answers import BUGGY, FIXED, finding, plan, verdict
from support.messages import Use
from support.processes import no_survivors

from foureyes.testing import ToolCall


def run(cli, executor):
    with no_survivors():
        done = cli("run", "Add new.py", "--executor", executor, "--yes", "--json", env={"CLAUDECODE": "1"})
    assert (done.code, done.json["status"]) == (0, "passed"), done
    return done.json


@pytest.mark.parametrize("executor", ["claude", "dsh"])
def test_run_passes_after_a_fix(executor, cli, repo, model, request):
    agent, file = request.getfixturevalue(executor), repo.path / "new.py"
    long = finding(file="new.py", body="Details. " * 25_000 + "That is all.")
    model.script(plan("It adds."), verdict(long, R1="unmet"), verdict(F1="fixed", R1="met"))
    agent.model.script(agent.write(file, BUGGY), "Written.", agent.read(file), agent.write(file, FIXED), "Fixed.")

    result = run(cli, executor)

    assert (result["round"], file.read_text()) == (2, FIXED)
    assert "That is all." in agent.model.requests[2].news


def test_run_passes_with_codex_editing(cli, repo, model):
    patch = "*** Begin Patch\n*** Add File: new.py\n+x = 1\n*** End Patch\n"
    model.script(plan("It adds."), ToolCall("apply_patch", patch), "Written.", verdict(R1="met"))
    assert [each["path"] for each in run(cli, "codex")["files"]] == ["new.py"]


def test_an_editing_agent_that_has_foureyes_installed_is_neither_gated_nor_left_waiting(claude, cli, repo, model, home):
    cli("install", "claude")
    model.script(plan("It adds."), verdict(R1="met"))
    claude.model.script(claude.write(repo.path / "new.py", FIXED), Use("mcp__foureyes__review"))
    claude.model.script(claude.write(home / "outside.py", ""), "All done!")

    result = run(cli, "claude")

    assert "reviews after each turn" in claude.model.requests[2].news
    assert any("Refused" in notice and "outside.py" in notice for notice in result["notices"])
    assert len(model.requests) == 2
