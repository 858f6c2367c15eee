import shutil

import pytest
from support.answers import BUGGY, FIXED, NO_QUOTA, finding, states, verdict

import foureyes
from foureyes.testing import Message, Usage

LONG = "".join(f"value_{n:04} = compute_something({n})\n" for n in range(500))


@pytest.fixture(autouse=True)
def change(repo):
    repo.write("app.py", BUGGY)


async def test_round_two_sends_only_the_fix_on_the_same_thread(repo, model):
    repo.write("long.py", LONG)
    model.script(Message(verdict(finding()), usage=Usage(5000, 0, 80)))
    model.script(Message(verdict(F1="fixed"), usage=Usage(5300, 5000, 20)))
    await foureyes.review(repo.path)
    repo.write("app.py", FIXED)
    result = await foureyes.review(repo.path)

    first, second = model.requests
    assert len(LONG) > 17_000
    assert len(second.prompt) <= len(first.prompt) / 5
    assert "+    return b + a" in second.prompt
    assert "F1 [high] app.py:2: add subtracts" in second.prompt
    assert second.cache_key == first.cache_key
    assert second.body["input"][: len(first.body["input"])] == first.body["input"]
    assert (result.status, result.round, states(result)) == ("passed", 2, {"F1": "fixed"})
    assert (result.usage.turns, result.usage.input, result.usage.cached, result.usage.output) == (1, 5300, 5000, 20)
    assert [file.path for file in result.files] == ["app.py", "long.py"]


async def test_an_unchanged_tree_gives_the_stored_result(repo, model):
    model.script(verdict(finding()))
    assert await foureyes.review(repo.path) == await foureyes.review(repo.path)
    assert len(model.requests) == 1


async def test_going_back_to_a_failed_tree_brings_its_finding_back_with_no_call(repo, model):
    model.script(verdict(finding()), verdict(F1="fixed"))
    for content in (BUGGY, FIXED, BUGGY):
        repo.write("app.py", content)
        result = await foureyes.review(repo.path)
    assert (result.status, states(result), len(model.requests)) == ("changes_requested", {"F1": "open"}, 2)


@pytest.mark.parametrize("option", [{"focus": "overflow"}, {"effort": "high"}, {"model": "gpt-6.2-sol"}])
async def test_another_question_about_the_same_tree_is_about_all_of_it(repo, model, option):
    model.default = verdict()
    await foureyes.review(repo.path)
    await foureyes.review(repo.path, **option)
    assert "+    return a - b" in model.requests[1].prompt


async def test_a_finding_with_no_ruling_stays_open_and_follows_its_line(repo, model):
    model.script(verdict(finding()), verdict())
    await foureyes.review(repo.path)
    (repo.path / "app.py").write_text("import os\n\n" + BUGGY)
    result = await foureyes.review(repo.path)
    assert [(f.id, f.state, f.line) for f in result.findings] == [("F1", "open", 4)]
    assert result.status == "changes_requested"


async def test_an_edit_during_the_round_makes_it_stale_and_the_next_reads_only_that(repo, model):
    def edit_meanwhile(_):
        repo.write("late.py", "late = True\n")
        return verdict(finding(severity="low"))

    model.script(edit_meanwhile, verdict())
    stale = await foureyes.review(repo.path)
    assert (stale.status, stale.reason, states(stale)) == ("not_reviewed", "stale", {"F1": "open"})
    assert (await foureyes.review(repo.path)).status == "passed"
    assert "+late = True" in model.requests[1].prompt
    assert "return a - b" not in model.requests[1].prompt


async def test_a_new_finding_in_each_round_ends_at_the_limit(repo, model, monkeypatch):
    monkeypatch.setenv("FOUREYES_MAX_ROUNDS", "3")
    seen = []
    for n in range(1, 5):
        repo.write("app.py", f"{BUGGY}x = {n}\n")
        model.script(verdict(finding(f"defect {n}"), **{f"F{n - 1}": "fixed"}))
        result = await foureyes.review(repo.path)
        seen.append((result.status, result.reason))
        monkeypatch.setenv("FOUREYES_MAX_ROUNDS", "99")  # the policy is pinned
    assert seen == [("changes_requested", None)] * 2 + [("needs_decision", "round_limit")] * 2
    assert len(model.requests) == 3


async def test_a_token_budget_ends_the_loop(repo, model, monkeypatch):
    monkeypatch.setenv("FOUREYES_MAX_TOKENS", "100")
    model.script(verdict(finding()))
    assert (await foureyes.review(repo.path)).reason == "token_limit"
    repo.write("app.py", FIXED)
    assert ((await foureyes.review(repo.path)).reason, len(model.requests)) == ("token_limit", 1)


async def test_a_failed_round_is_not_counted_or_cached(repo, model, monkeypatch):
    monkeypatch.setenv("FOUREYES_MAX_ROUNDS", "1")
    model.script(NO_QUOTA, verdict())
    assert (await foureyes.review(repo.path)).reason == "quota"
    result = await foureyes.review(repo.path)
    assert (result.status, result.round) == ("passed", 1)
    assert "return a - b" in model.requests[1].prompt


async def test_a_late_medium_finding_in_code_that_was_read_and_left_alone_is_a_note(repo, model):
    repo.write("long.py", LONG)
    late = {"file": "long.py", "line": 100, "severity": "medium"}
    model.script(
        verdict(finding()),
        verdict(
            finding("untouched", **late),
            finding("touched", **late | {"line": 400}),
            finding("broken", **late, regression=True),
            finding("serious", **late | {"severity": "high"}),
            finding("nowhere", **late | {"line": 9999}),
            F1="fixed",
        ),
    )
    await foureyes.review(repo.path)
    repo.write("long.py", LONG.replace("(399)", "(0)"))
    result = await foureyes.review(repo.path)
    assert [f.title for f in result.open_findings if not f.blocking] == ["untouched"]
    assert len(result.open_findings) == 5


async def test_a_lost_thread_fails_that_job_and_the_next_starts_again_from_the_store(repo, model, codex_home):
    repo.write("other.py", "other = 1\n")
    model.script(verdict(finding()), verdict(F1="fixed"))
    await foureyes.review(repo.path)
    shutil.rmtree(codex_home / "archived_sessions")
    repo.write("app.py", FIXED)

    lost = await foureyes.review(repo.path)
    assert (lost.status, lost.reason, len(model.requests)) == ("not_reviewed", "thread_lost", 1)
    result = await foureyes.review(repo.path)
    assert (result.status, result.round) == ("passed", 2)
    assert any("lost" in notice for notice in result.notices)
    assert "+other = 1" in model.requests[1].prompt
    assert "add subtracts" in model.requests[1].prompt


@pytest.mark.parametrize(("ephemeral", "archived"), [("false", 1), ("true", 0)])
async def test_threads_stay_out_of_the_users_history(repo, model, codex_home, monkeypatch, ephemeral, archived):
    monkeypatch.setenv("FOUREYES_EPHEMERAL", ephemeral)
    model.script(NO_QUOTA, verdict(finding()), verdict(F1="fixed"))
    for content in (BUGGY, BUGGY, FIXED):
        repo.write("app.py", content)
        result = await foureyes.review(repo.path)
    assert result.status == "passed"
    assert list(codex_home.glob("sessions/**/*.jsonl")) == []
    assert len(list(codex_home.glob("archived_sessions/**/*.jsonl"))) == archived


async def test_a_pass_on_one_path_leaves_the_rest_to_be_read(repo, model):
    repo.write("README.md", "Words.\n")
    model.default = verdict()
    result = await foureyes.review(repo.path, paths=["README.md"])
    await foureyes.review(repo.path)
    assert (result.status, result.scope) == ("passed", ("README.md",))
    assert ["return a - b" in request.prompt for request in model.requests] == [False, True]


async def test_undoing_the_whole_change_is_no_changes(repo, model):
    model.script(verdict(finding()))
    await foureyes.review(repo.path)
    repo.git("checkout", "app.py")
    result = await foureyes.review(repo.path)
    assert (result.status, result.findings, len(model.requests)) == ("no_changes", (), 1)


async def test_a_closer_look_at_a_tree_that_passed_can_block_it(repo, model):
    model.script(verdict(), verdict(finding(severity="medium")))
    await foureyes.review(repo.path)
    assert (await foureyes.review(repo.path, effort="high")).status == "changes_requested"


async def test_rules_that_a_later_edit_brings_into_play_are_sent(repo, model):
    repo.write("AGENTS.md", "ROOT-RULE")
    repo.write("pay/AGENTS.md", "PAY-RULE")
    repo.commit()
    model.default = verdict()
    for name in ("a.py", "pay/b.py", "pay/c.py"):
        repo.write(name, "x = 1\n")
        await foureyes.review(repo.path)
    sent = [("ROOT-RULE" in request.prompt, "PAY-RULE" in request.prompt) for request in model.requests]
    assert sent == [(True, False), (False, True), (False, False)]


async def test_broken_settings_can_not_pass_and_their_repair_can(repo, model):
    repo.write(".foureyes.toml", "max_round = 3")
    with pytest.raises(foureyes.UsageError, match="max_rounds"):
        await foureyes.review(repo.path)
    repo.commit()
    repo.write(".foureyes.toml", "max_rounds = 3")
    model.script(verdict())
    result = await foureyes.review(repo.path, new=True)
    assert (result.status, "broken at the base" in result.notices[0]) == ("passed", True)


async def test_findings_too_long_for_one_prompt_are_shortened_and_all_get_a_ruling(repo, model):
    found = [finding(f"Defect {n}", body="b" * 6000) for n in range(200)]
    model.script(verdict(*found), verdict(**{f"F{n}": "fixed" for n in range(1, 201)}))
    repo.write("app.py", BUGGY)
    await foureyes.review(repo.path)
    repo.write("app.py", FIXED)
    assert (await foureyes.review(repo.path)).status == "passed"
    assert all(f"\nF{n} [high]" in model.requests[1].prompt for n in range(1, 201))
