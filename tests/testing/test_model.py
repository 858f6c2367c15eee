"""The scripted model, as an HTTP client sees it."""

import json
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from foureyes.testing import (
    Cut,
    Hold,
    HttpError,
    Message,
    Request,
    ScriptedModel,
    Shell,
    StreamFailure,
    ToolCall,
    Usage,
)


def send(model, body, method="POST", route="/responses"):
    url = urlsplit(model.url)
    connection = HTTPConnection(url.netloc)
    connection.request(method, url.path + route, body)
    with connection.getresponse() as response:
        return response, response.read().decode()


def events(model, **body):
    _, stream = send(model, json.dumps(body))
    return [json.loads(line.removeprefix("data: ")) for line in stream.split("\n") if line.startswith("data: ")]


def item(model, **body):
    return events(model, **body)[-2]["item"]


def answer(model, **body):
    return item(model, **body)["content"][0]["text"]


def test_steps_play_in_order_and_then_the_default():
    with ScriptedModel("one", {"two": "二"}) as model:
        model.script("three")
        model.default = "rest"
        assert [answer(model) for _ in range(5)] == ["one", '{"two": "二"}', "three", "rest", "rest"]


def test_a_function_chooses_its_step_from_the_request(model):
    model.script(lambda request: request.prompt.upper())
    assert answer(model, input="hello") == "HELLO"


def test_a_message_arrives_in_the_chosen_pieces_with_the_chosen_usage_and_headers(model):
    model.default = Message("abcdefg", deltas=3, usage=Usage(7, 2, 1), headers={"x-left": "3"})
    stream = events(model)
    assert [event["delta"] for event in stream if "delta" in event] == ["ab", "cd", "efg"]
    usage = stream[-1]["response"]["usage"]
    assert (usage["input_tokens"], usage["input_tokens_details"], usage["total_tokens"]) == (7, {"cached_tokens": 2}, 8)
    assert send(model, "{}")[0].getheader("x-left") == "3"


def test_a_tool_call_is_a_function_or_freeform_by_its_arguments(model):
    model.script(ToolCall("look", {"at": 1}, namespace="eyes"), ToolCall("apply_patch", "text"))
    function, freeform = item(model), item(model)
    assert (function["type"], function["namespace"], function["arguments"]) == ("function_call", "eyes", '{"at": 1}')
    assert (freeform["type"], freeform["input"]) == ("custom_tool_call", "text")
    assert function["call_id"] != freeform["call_id"]


def test_a_command_takes_the_shape_of_the_tools_on_offer(model):
    model.default = Shell("ls")
    assert item(model, tools=[{"type": "function", "name": "exec_command"}])["name"] == "exec_command"
    assert item(model, tools=[{"type": "custom", "name": "exec"}])["name"] == "exec"


def test_an_http_error_has_its_status_body_and_headers(model):
    model.script(HttpError(429, {"error": {"code": "slow"}}, {"Retry-After": "2"}))
    response, body = send(model, "{}")
    assert (response.status, response.getheader("retry-after")) == (429, "2")
    assert json.loads(body) == {"error": {"code": "slow"}}


def test_a_failed_or_cut_stream_never_completes(model):
    model.script(StreamFailure("server_error", "Sorry."), Cut("Half"))
    assert events(model)[-1]["response"]["error"] == {"code": "server_error", "message": "Sorry."}
    assert events(model)[-1]["delta"] == "Half"


async def test_a_held_request_waits_for_its_release_while_others_are_answered(model):
    hold = Hold("late")
    model.script(hold, "early")
    with ThreadPoolExecutor() as pool:
        held = pool.submit(answer, model)
        await hold.wait()
        assert answer(model) == "early"
        assert not held.done()
        hold.release()
        assert held.result() == "late"


async def test_waiting_for_a_hold_that_no_request_reaches_times_out():
    with pytest.raises(TimeoutError, match="No request reached"):
        await Hold().wait(timeout=0)


def test_leaving_the_block_ends_held_and_delayed_requests_and_closes_the_port():
    hold = Hold(Message("never", delay=3600))
    with ThreadPoolExecutor() as pool:
        with ScriptedModel(hold) as model:
            pending = pool.submit(send, model, "{}")
            hold.reached.wait()
        assert isinstance(pending.exception(), ConnectionError)
    with pytest.raises(ConnectionRefusedError):
        send(model, "{}")


def test_concurrent_requests_each_take_one_step(model):
    steps = [str(n) for n in range(200)]
    model.script(*steps)
    with ThreadPoolExecutor(50) as pool:
        assert sorted(pool.map(lambda _: answer(model), steps), key=int) == steps
    assert len(model.requests) == 200


def test_a_schema_outside_the_strict_subset_is_refused_and_takes_no_step(model):
    model.script("kept")
    response, body = send(model, json.dumps({"text": {"format": {"schema": {"type": "object"}}}}))
    assert (response.status, json.loads(body)["error"]["code"]) == (400, "invalid_json_schema")
    assert answer(model) == "kept"


@pytest.mark.parametrize(("step", "error"), [(lambda request: 1 / 0, ZeroDivisionError), (None, TypeError)])
def test_a_faulty_step_fails_its_request_and_then_the_block(step, error):
    statuses = []
    with pytest.raises(error), ScriptedModel(step) as model:
        statuses.append(send(model, "{}")[0].status)
    assert statuses == [400]


def test_other_routes_and_bodies_that_are_not_json_are_refused_unrecorded(model):
    assert send(model, None, "GET", "/models")[0].status == 404
    assert send(model, "{")[0].status == 400
    assert model.requests == []


def test_the_configuration_takes_more_toml_and_provider_settings(model, tmp_path):
    file = model.configure(tmp_path / "new", "other", "features.goals = false\n[a]\nb = 1", stream_max_retries=0)
    config = tomllib.loads(file.read_text())
    provider = config["model_providers"][config["model_provider"]]
    assert (provider["base_url"], provider["stream_max_retries"]) == (model.url, 0)
    assert (config["model"], config["features"], config["a"]) == ("other", {"plugins": False, "goals": False}, {"b": 1})


def test_a_request_reads_its_input():
    items = [
        {"role": "user", "content": [{"text": "first"}]},
        {"type": "function_call_output", "output": "old"},
        {"role": "user", "content": [{"text": "second"}]},
    ]
    request = Request({"input": items, "prompt_cache_key": "key"}, size=0)
    assert (request.text, request.prompt, request.cache_key) == ("first\nold\nsecond", "second", "key")
    assert (request.tool_output, request.schema) == (None, None)
    items.append({"type": "custom_tool_call_output", "output": [{"text": "new"}]})
    assert request.tool_output == "new"


def test_importing_it_loads_no_other_part_of_foureyes():
    code = "import sys, foureyes.testing; print(*{m.split('.')[1] for m in sys.modules if m.startswith('foureyes.')})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["testing"]
