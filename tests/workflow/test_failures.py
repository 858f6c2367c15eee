"""Each way in which a provider fails, through the real Codex."""

import socket

import pytest
from support.answers import BUGGY, FIXED, NO_QUOTA, finding, verdict
from support.processes import no_survivors

import foureyes
from foureyes.testing import Cut, Hold, HttpError, StreamFailure
from foureyes.workflow import turns


def error(status, **fields):
    return HttpError(status, {"error": {"message": "Scripted.", **fields}})


TRANSIENT = {
    "429": (error(429), "rate_limit"),
    "429 with a code": (error(429, code="rate_limit_exceeded"), "rate_limit"),
    "rate limit in the stream": (StreamFailure("rate_limit_exceeded", "Try again in 1ms."), "rate_limit"),
    "500": (error(500), "server"),
    "503": (error(503, code="server_is_overloaded"), "overloaded"),
    "cut stream": (Cut(), "network"),
}
FINAL = {
    "usage limit": (NO_QUOTA, "quota"),
    "no credit": (error(429, type="insufficient_quota", code="insufficient_quota"), "quota"),
    "401": (error(401), "login"),
    "bad schema": (error(400, code="invalid_json_schema"), "bad_request"),
    "unknown model": (error(404, code="model_not_found"), "bad_request"),
    "context": (error(400, code="context_length_exceeded"), "context"),
}


@pytest.fixture(autouse=True)
def change(repo, model, codex_home, monkeypatch):
    repo.write("app.py", BUGGY)
    model.configure(codex_home, request_max_retries=0, stream_max_retries=0)
    monkeypatch.setattr(turns, "FIRST_PAUSE_SECONDS", 0.001)


@pytest.mark.parametrize("name", TRANSIENT)
async def test_a_transient_failure_is_retried_without_sending_the_diff_twice(repo, model, name):
    model.script(TRANSIENT[name][0], TRANSIENT[name][0], verdict())
    result = await foureyes.review(repo.path)
    assert (result.status, result.usage.turns) == ("passed", 1)
    assert model.requests[2].text.count("return a - b") == 1


async def test_retries_end_and_count_codexs_own(repo, model, codex_home):
    model.configure(codex_home, request_max_retries=0, stream_max_retries=2)
    model.default = StreamFailure("rate_limit_exceeded", "Please try again in 1ms.")
    result = await foureyes.review(repo.path)
    assert (result.status, result.reason, len(model.requests)) == ("not_reviewed", "rate_limit", turns.MAX_REQUESTS)


@pytest.mark.parametrize("name", TRANSIENT)
async def test_no_retry_is_made_outside_the_budget(repo, model, monkeypatch, name):
    monkeypatch.setenv("FOUREYES_RETRY_BUDGET", "0")
    model.default, reason = TRANSIENT[name]
    assert ((await foureyes.review(repo.path)).reason, len(model.requests)) == (reason, 1)


@pytest.mark.parametrize("name", FINAL)
async def test_a_final_failure_stops_at_once(repo, model, name):
    model.default, reason = FINAL[name]
    with no_survivors():
        result = await foureyes.review(repo.path)
    assert (result.status, result.reason, len(model.requests)) == ("not_reviewed", reason, 1)


@pytest.mark.parametrize("setting", ["FOUREYES_SILENCE_TIMEOUT", "FOUREYES_TURN_TIMEOUT"])
async def test_a_stalled_model_is_given_up_on(repo, model, monkeypatch, setting):
    monkeypatch.setenv(setting, "0.5")
    model.default = Hold()
    with no_survivors():
        assert (await foureyes.review(repo.path)).reason == "timeout"


async def test_a_stream_that_codex_finds_idle_is_retried(repo, model, codex_home):
    model.configure(codex_home, request_max_retries=0, stream_max_retries=0, stream_idle_timeout_ms=500)
    model.script(Cut(stall=True))
    model.default = verdict()
    assert (await foureyes.review(repo.path)).status == "passed"


async def test_an_unreachable_provider_is_given_up_on(repo, model, codex_home):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        model.configure(codex_home, base_url=url, request_max_retries=0, stream_max_retries=0)
        assert (await foureyes.review(repo.path)).reason == "network"


async def test_a_thread_that_outgrew_the_context_is_replaced_by_the_next_job(repo, model):
    model.script(verdict(finding()), FINAL["context"][0], verdict(F1="fixed"))
    await foureyes.review(repo.path)
    repo.write("app.py", FIXED)
    assert (await foureyes.review(repo.path)).reason == "context"
    assert (await foureyes.review(repo.path)).status == "passed"
    assert model.requests[2].cache_key != model.requests[0].cache_key
