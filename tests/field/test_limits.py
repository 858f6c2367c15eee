"""At and just past the limits in docs/limits.md."""

import os
import re

import pytest
from support.answers import BUGGY, finding, plan, verdict

# Two bytes to a letter, so that counting characters would let too much through.
LONGEST = "é" * 50_000
TOO_LONG = LONGEST + "x"

long_arguments = pytest.mark.skipif(os.name == "nt", reason="Windows allows a command line 32,767 characters")


def assert_refused(done, name):
    assert (done.code, f"{name} is longer than 100 KB" in done.err) == (2, True), done


@pytest.mark.parametrize("excess", [0, 1])
async def test_rules_past_64_000_bytes_are_named_in_a_notice_and_not_sent(repo, review, excess):
    outer, inner = "é" * 16_000, "ü" * 16_000 + "x" * excess
    repo.write("AGENTS.md", outer)
    repo.write("lib/AGENTS.md", inner)
    repo.commit()
    repo.write("lib/new.py", BUGGY)

    seen = await review()

    assert (outer in seen.prompt, "üü" in seen.prompt, inner in seen.prompt) == (True, not excess, not excess)
    notices = [notice for notice in seen.result.notices if "AGENTS.md" in notice]
    assert notices == ["lib/AGENTS.md was not sent: the rules are limited to 64 KB."] * excess


@pytest.mark.parametrize("excess", [0, 1])
async def test_file_names_past_2_000_are_counted_in_the_prompt_and_all_in_the_result(repo, review, excess):
    repo.write("app.py", BUGGY)
    for number in range(2000 + excess):
        repo.write(f"keys/{number}.key", "")

    seen = await review()

    assert len(set(re.findall(r"keys/\d+\.key", seen.prompt))) == 2000
    assert re.findall(r"… and (\d+) more", seen.prompt) == ["1"] * excess
    assert len(seen.files) == 2001 + excess


@long_arguments
@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("task", ["plan"]),
        ("task", ["run", "--executor", "cmd:true"]),
        ("focus", ["review", "--focus"]),
        ("check", ["review", "--check"]),
        ("check", ["run", "Make it add", "--executor", "cmd:true", "--check"]),
    ],
    ids=["task of a plan", "task of a run", "focus", "check of a review", "check of a run"],
)
def test_a_text_past_100_000_bytes_is_refused_before_any_model_call(cli, repo, model, name, command):
    repo.write("app.py", BUGGY)
    assert_refused(cli(*command, TOO_LONG), name)
    assert model.requests == []


@long_arguments
def test_an_answer_past_100_000_bytes_is_refused_and_one_of_that_size_is_sent_whole(cli, model):
    model.script(plan(questions=["Which base?"]), plan("It adds."))
    assert cli("plan", LONGEST).code == 4

    assert_refused(cli("answer", TOO_LONG), "answer")
    assert_refused(cli("answer", input=TOO_LONG.encode()), "<stdin>")

    assert cli("answer", input=LONGEST.encode()).code == 0
    assert [request.prompt.count(LONGEST) for request in model.requests] == [1, 2]


@long_arguments
def test_a_dispute_or_reason_past_100_000_bytes_is_refused_and_changes_nothing(cli, repo, model):
    repo.write("app.py", BUGGY)
    model.script(verdict(finding()))
    before = cli("review", "--json").json

    assert_refused(cli("dispute", "F1", TOO_LONG), "dispute")
    waived = cli.at_terminal("waive", "F1", "--reason", TOO_LONG, typing="y\n")
    assert (waived.code, "reason is longer than 100 KB" in waived.out) == (2, True), waived

    assert cli("status", "--json").json == before
    assert cli("dispute", "F1", LONGEST).code == 0
