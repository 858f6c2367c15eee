import subprocess
import sys

import pytest
from support.answers import BUGGY, FIXED, plan, verdict

import foureyes
from foureyes.domain.plan import MAX_REPLIES
from foureyes.testing import Shell


async def test_a_plan_is_one_read_only_turn_and_asking_again_costs_nothing(repo, model):
    model.script(Shell("cat app.py; touch written"), plan("Adds.", "Keeps its name."))
    result = await foureyes.plan("修改 add \ud800", repo.path)
    assert (result.status, result.usage.turns, result.plan.steps) == ("planned", 1, ("Edit app.py.",))
    assert [(each.id, each.text) for each in result.plan.requirements] == [("R1", "Adds."), ("R2", "Keeps its name.")]
    assert "修改 add" in model.requests[0].prompt
    assert "def add" in model.requests[1].tool_output
    assert not (repo.path / "written").exists()
    assert await foureyes.plan("修改 add \ud800", repo.path) == result
    assert len(model.requests) == 2


@pytest.mark.parametrize("word", [{"R1": "unmet"}, {}])
async def test_a_requirement_blocks_until_the_reviewer_finds_it_met(repo, model, monkeypatch, word):
    monkeypatch.setenv("FOUREYES_BLOCK_ON", "critical")
    model.script(plan("It adds."), verdict(**word), verdict(R1="met"))
    await foureyes.plan("Make it add", repo.path)
    repo.write("app.py", BUGGY)
    assert (await foureyes.review(repo.path)).status == "changes_requested"
    assert "Make it add" in model.requests[1].prompt
    assert "R1: It adds." in model.requests[1].prompt
    repo.write("app.py", FIXED)
    assert (await foureyes.review(repo.path)).status == "passed"
    repo.write("app.py", BUGGY)
    assert (await foureyes.review(repo.path)).status == "changes_requested"


async def test_a_new_plan_needs_a_new_review_of_a_tree_that_passed(repo, model):
    repo.write("app.py", FIXED)
    model.script(verdict(), plan("It logs."), verdict(R1="unmet"))
    await foureyes.review(repo.path)
    await foureyes.plan("Log it", repo.path)
    assert (await foureyes.review(repo.path)).status == "changes_requested"


async def test_questions_come_to_an_end(repo, model):
    model.default = plan("Adds.", questions=["Which base?"])
    result = await foureyes.plan("Make it add", repo.path)
    for _ in range(MAX_REPLIES):
        assert result.status == "needs_input"
        result = await foureyes.answer("Ten.", repo.path)
    assert (result.status, result.plan.assumptions[-1]) == ("planned", "Unanswered: Which base?")


async def test_each_role_has_its_own_model_and_effort(repo, model, home):
    (home / "foureyes").mkdir()
    (home / "foureyes/config.toml").write_text('effort = "low"\nplan_model = "gpt-6.2-sol"\nplan_effort = "high"')
    model.script(plan(), verdict())
    await foureyes.plan("Make it add", repo.path)
    repo.write("app.py", FIXED)
    await foureyes.review(repo.path)
    used = [(request.body["model"], request.body["reasoning"]["effort"]) for request in model.requests]
    assert used == [("gpt-6.2-sol", "high"), ("gpt-5.5", "low")]


async def test_a_requirement_that_was_met_must_be_found_met_again_after_an_edit(repo, model):
    model.script(plan("It adds."), verdict(R1="met"), verdict())
    await foureyes.plan("Make it add", repo.path)
    for content, status in ((FIXED, "passed"), (BUGGY, "changes_requested")):
        repo.write("app.py", content)
        assert (await foureyes.review(repo.path)).status == status


@pytest.mark.parametrize("background", [False, True])
@pytest.mark.parametrize("questions", [[], ["From 0?"]])
def test_a_plan_that_was_stored_just_before_a_kill_is_not_paid_for_again(repo, model, cli, questions, background):
    model.script(plan("It logs.", questions=questions))
    killed_in_cleanup = (
        "import asyncio, os, foureyes; from foureyes.workflow.engine import Engine;"
        "Engine.__aexit__ = lambda *_: os._exit(9); asyncio.run(foureyes.plan('Add logging'))"
    )
    assert subprocess.run([sys.executable, "-c", killed_in_cleanup], cwd=repo.path).returncode == 9

    if background:
        assert "did not start" not in cli("resume", "--background").err
    result = cli("wait" if background else "resume", "--json").json
    assert (result["status"], result["usage"]["turns"]) == ("needs_input" if questions else "planned", 1)
    assert len(model.requests) == 1
