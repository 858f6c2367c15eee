"""Several branches on one Codex."""

import asyncio

import pytest
from support.answers import verdict

from foureyes.domain.progress import unwatched
from foureyes.testing import Hold, HttpError
from foureyes.workflow.engine import Engine
from foureyes.workflow.prepare import prepare_review
from foureyes.workflow.project import Project
from foureyes.workflow.runner import run_all

NAMES = ("one", "two", "three")


@pytest.fixture
def review_all(repo):
    for name in NAMES:
        repo.git("checkout", "-qb", name, "main")
        repo.write(f"{name}.py", f"{name} = True\n")
        repo.commit()

    async def review_all(watch=unwatched):
        with Project(repo.path) as project:
            results = await run_all([prepare_review(project, branch=name) for name in NAMES], [watch] * 3)
        return [result.status for result in results]

    return review_all


async def test_no_more_branches_are_read_at_once_than_the_setting_allows(review_all, model, monkeypatch):
    monkeypatch.setenv("FOUREYES_CONCURRENCY", "2")
    first, second, seen = Hold(verdict()), Hold(verdict()), []
    model.script(first, second, verdict())
    task = asyncio.create_task(review_all(lambda progress: seen.append(progress.text)))
    await second.wait()
    assert sum(text.startswith("Round 1") for text in seen) == 2
    first.release()
    second.release()
    assert await task == ["passed"] * 3


async def test_a_rate_limit_on_one_branch_pauses_them_all(review_all, model, monkeypatch):
    pausing, waiting = [], []
    pause, unpaused = Engine.pause, Engine.unpaused
    monkeypatch.setattr(Engine, "pause", lambda engine, _: (pausing.append(engine), pause(engine, 0.01)))
    monkeypatch.setattr(Engine, "unpaused", lambda engine: (waiting.append(engine), unpaused(engine))[1])
    model.script(HttpError(429))
    model.default = verdict()
    assert await review_all() == ["passed"] * 3
    assert waiting == pausing * 4  # before each request, on the one engine that was paused
