import re

import pytest
from support.answers import NO_QUOTA, finding, verdict

import foureyes
from foureyes.workflow.limits import MAX_CHANGE_BYTES, PART_BYTES


def lines(name, size):
    return [f"{name}_{n:06} = 'some text that fills the line'" for n in range(size // 44)]


def write(repo, files):
    for name, content in files.items():
        repo.write(f"{name}.py", "\n".join(content) + "\n")


def is_part(request):
    return request.prompt.count("of a large change")


@pytest.mark.parametrize(("count", "size"), [(60, 20_000), (1, 3_000_000)])
async def test_every_line_reaches_the_model_in_parts(repo, model, count, size):
    files = {f"f{n}": lines(f"f{n}", size) for n in range(count)}
    write(repo, files)
    model.default = verdict()
    result = await foureyes.review(repo.path)

    *parts, integrating = model.requests
    sent = [line for part in parts for line in re.findall(r"(?m)^\+(f\d.*)$", part.prompt)]
    assert sorted(sent) == sorted(line for content in files.values() for line in content)
    assert all(is_part(part) and len(part.prompt) < PART_BYTES + 2000 for part in parts)
    assert not is_part(integrating)
    assert (result.status, [file.reviewed for file in result.files]) == ("passed", [True] * count)
    assert (result.usage.turns, result.usage.input) == (len(model.requests), 100 * len(model.requests))


async def test_a_500_kb_line_is_sent_whole(repo, model):
    repo.write("data.js", "é" * 250_000 + "\n")
    model.default = verdict()
    await foureyes.review(repo.path)
    assert sum(request.prompt.count("é") for request in model.requests) == 250_000


async def test_the_findings_of_parts_are_kept_whatever_the_integrating_turn_says(repo, model):
    write(repo, {name: lines(name, 200_000) for name in "ab"})
    model.default = lambda request: verdict(*[finding(file="a.py")] * ("+a_000001" in request.prompt))
    result = await foureyes.review(repo.path)
    assert (result.status, [f.place for f in result.findings]) == ("changes_requested", ["a.py:2"])
    assert "add subtracts" in model.requests[-1].prompt


async def test_one_failed_part_is_no_review_and_the_others_are_not_paid_for_twice(repo, model, monkeypatch):
    monkeypatch.setenv("FOUREYES_CONCURRENCY", "1")
    write(repo, {name: lines(name, 200_000) for name in "abc"})
    model.script(verdict(), verdict(), NO_QUOTA)
    model.default = verdict()
    assert (await foureyes.review(repo.path)).reason == "quota"
    result = await foureyes.review(repo.path)
    assert (result.status, result.usage.turns, len(model.requests)) == ("passed", 4, 5)


async def test_one_incomplete_part_is_no_review(repo, model):
    write(repo, {name: lines(name, 200_000) for name in "ab"})
    model.script(verdict(complete=False, summary="I could not read it."))
    model.default = verdict()
    assert (await foureyes.review(repo.path)).reason == "incomplete"
    assert (await foureyes.review(repo.path)).status == "passed"
    assert [bool(is_part(request)) for request in model.requests[3:]] == [True, False]


async def test_a_parts_finding_outlasts_a_failed_round_and_an_edit_elsewhere(repo, model):
    write(repo, {name: lines(name, 200_000) for name in "ab"})
    found = verdict(finding(file="a.py"))
    model.script(*[lambda request: found if "+a_000001" in request.prompt else verdict()] * 2, NO_QUOTA)
    model.default = verdict()
    await foureyes.review(repo.path)
    repo.write("later.md", "Words.\n")
    assert (await foureyes.review(repo.path)).status == "changes_requested"


async def test_the_token_budget_holds_between_parts(repo, model, monkeypatch):
    monkeypatch.setenv("FOUREYES_CONCURRENCY", "1")
    monkeypatch.setenv("FOUREYES_MAX_TOKENS", "100")
    write(repo, {name: lines(name, 200_000) for name in "abc"})
    model.default = verdict()
    assert ((await foureyes.review(repo.path)).reason, len(model.requests)) == ("token_limit", 1)


async def test_a_change_past_the_limit_is_refused_before_anything_is_spent(repo, model):
    write(repo, {name: lines(name, MAX_CHANGE_BYTES // 3 + 1) for name in "abc"})
    with pytest.raises(foureyes.UsageError, match="too large"):
        await foureyes.review(repo.path)
    assert model.requests == []


async def test_text_too_large_to_read_is_never_passed(repo, model):
    repo.write("app.py", "x = 1\n")
    write(repo, {"huge": lines("huge", 12_000_000)})
    model.script(verdict())
    result = await foureyes.review(repo.path)
    assert (result.status, result.reason) == ("needs_decision", "unreadable")
    assert "+x = 1" in model.requests[0].prompt
    assert "huge.py" in result.message
