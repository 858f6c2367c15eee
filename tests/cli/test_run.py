"""`foureyes run`, with a script as the editing agent."""

import json
import sys
from pathlib import Path

import pytest
from support.answers import BUGGY, FIXED, NO_QUOTA, finding, plan, verdict
from support.processes import no_survivors

AGENT = """
import json, pathlib, sys
here = pathlib.Path(__file__).parent
count = len(list(here.glob("prompt-*")))
(here / f"prompt-{count}").write_bytes(sys.stdin.buffer.read())
steps = json.loads((here / "steps.json").read_text())
content, words = steps[min(count, len(steps) - 1)]
if content:
    pathlib.Path("app.py").write_bytes(content.replace("COUNT", str(count)).encode())
print(words)
"""


class Agent:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        (folder / "agent.py").write_text(AGENT)

    def doing(self, *steps):
        """Each step is the content of app.py, or that and a final message. The last one repeats."""
        steps = [step if isinstance(step, tuple) else (step, "Done.") for step in steps]
        (self.folder / "steps.json").write_text(json.dumps(steps))
        return "run", "Make it add", "--json", "--executor", f'cmd:"{sys.executable}" "{self.folder / "agent.py"}"'

    @property
    def prompts(self):
        return [path.read_text(encoding="utf-8") for path in sorted(self.folder.glob("prompt-*"))]


@pytest.fixture
def agent(tmp_path, model):
    model.script(plan("It adds."))
    return Agent(tmp_path / "agent")


def test_plan_implement_review_fix_pass(cli, model, agent):
    model.script(verdict(finding(), R1="unmet"), verdict(F1="fixed", R1="met"))
    with no_survivors():
        done = cli(*agent.doing(BUGGY, FIXED), "--yes")
    assert (done.code, done.json["round"], len(model.requests), cli("verify").code) == (0, 2, 3, 0)
    assert ["add subtracts" in prompt for prompt in agent.prompts] == [False, True]
    assert all("R1: It adds." in prompt for prompt in agent.prompts)


def test_nothing_is_edited_before_the_plan_is_approved(cli, model, agent):
    done = cli(*agent.doing(FIXED))
    assert (done.code, done.json["reason"], cli("resume").code, agent.prompts) == (4, "approval", 4, [])
    model.script(verdict(R1="met"))
    assert (cli.at_terminal("resume", typing="y\n").code, len(model.requests)) == (0, 2)


def test_the_agent_can_dispute(cli, model, agent):
    model.script(verdict(finding(), R1="met"), verdict(F1="withdrawn", R1="met"))
    done = cli(*agent.doing(BUGGY, (None, "- **DISPUTE F1:** it is meant to.\nDISPUTE F9: no such")), "--yes")
    assert (done.code, done.json["findings"][0]["state"]) == (0, "withdrawn")
    assert "F1: it is meant to." in model.requests[2].prompt


@pytest.mark.parametrize(("content", "calls"), [(None, 1), (BUGGY, 2)], ids=["edits nothing", "fixes nothing"])
def test_an_agent_that_makes_no_progress_is_stopped(cli, model, agent, content, calls):
    model.script(verdict(finding(), R1="met"))
    done = cli(*agent.doing(content), "--yes")
    assert (done.code, done.json["reason"], len(agent.prompts), len(model.requests)) == (4, "no_progress", 3, calls)
    assert (cli("resume").code, len(agent.prompts)) == (4, 3)


def test_checks_that_keep_failing_end_the_run_with_no_review(cli, model, agent, monkeypatch):
    monkeypatch.setenv("FOUREYES_MAX_ROUNDS", "2")
    done = cli(*agent.doing("x = COUNT"), "--yes", "--check", "echo broken test&& exit 1")
    assert (done.json["reason"], len(agent.prompts), len(model.requests)) == ("no_progress", 4, 1)
    assert "\nbroken test" in agent.prompts[1]


def test_resume_goes_on_from_the_last_step(cli, model, agent):
    model.script(NO_QUOTA, verdict(R1="met"))
    assert cli(*agent.doing(FIXED), "--yes").json["reason"] == "quota"
    assert (cli("resume").code, len(agent.prompts), len(model.requests)) == (0, 1, 3)


def test_a_worktree_leaves_this_one_alone(cli, model, agent, repo):
    repo.write("mine.py", "uncommitted = True\n")
    model.script(verdict(R1="met"))
    done = cli(*agent.doing(FIXED), "--yes", "--worktree")
    [row] = cli("list", "--all", "--json").json
    assert (done.code, [file["path"] for file in done.json["files"]]) == (0, ["app.py"])
    assert (Path(row["root"], "app.py").read_text(), repo.git("status", "--short")) == (FIXED, "?? mine.py")
    assert row["subject"].startswith("foureyes/make-it-add-")


@pytest.mark.parametrize("executor", ["", "nobody", "cmd:no-such-program"])
def test_a_wrong_executor_costs_nothing(cli, model, executor):
    assert (cli("run", "Make it add", "--executor", executor).code, model.requests) == (2, [])


def test_a_review_in_between_does_not_lose_the_run(cli, model, agent):
    cli(*agent.doing(FIXED))
    assert cli("review").code == 0
    model.script(verdict(R1="met"))
    assert (cli("resume", "--yes", "--json").json["status"], len(agent.prompts)) == ("passed", 1)


def test_an_agent_that_asks_for_a_review_itself_is_refused_at_once(cli, model, repo):
    repo.write("app.py", FIXED)
    model.script(plan())
    done = cli("run", "Make it add", "--yes", "--json", "--executor", f'cmd:"{sys.executable}" -P -m foureyes review')
    assert "does the reviewing" in done.json["message"]
