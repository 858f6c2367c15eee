"""Turns, on the real Codex."""

import asyncio
import base64
import json

import msgspec
import pytest
from support.codex import CODE_MODE, DIRECT
from support.processes import Witness, eventually

from foureyes.codex import (
    CodexError,
    CommandFinished,
    CommandStarted,
    Completed,
    InvalidAnswer,
    Message,
    MessageDelta,
    RateLimits,
    RateWindow,
    RpcError,
    TurnInterrupted,
    TurnTimeout,
    Usage,
)
from foureyes.testing import Hold, Shell
from foureyes.testing import Message as Say

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="


class Verdict(msgspec.Struct):
    good: bool
    notes: list[str]


async def test_a_turn_returns_its_final_message_as_text_or_as_the_type_asked_for(thread, model):
    model.script("Plain 文字 🙂", {"good": True, "notes": ["fine"]})

    assert await thread.run("First") == "Plain 文字 🙂"
    assert await thread.run("Second", output=Verdict) == Verdict(True, ["fine"])
    assert [request.prompt for request in model.requests] == ["First", "Second"]
    assert model.requests[0].schema is None
    assert model.requests[1].schema["required"] == ["good", "notes"]


async def test_an_answer_of_the_wrong_shape_is_an_error_that_keeps_the_text(thread, model):
    model.script({"good": "very"}, "not JSON", Say("Looking…", phase="commentary"))

    with pytest.raises(InvalidAnswer) as wrong:
        await thread.run("Judge", output=Verdict)
    assert wrong.value.text == '{"good": "very"}'
    assert "$.good" in wrong.value.detail
    with pytest.raises(InvalidAnswer, match="malformed"):
        await thread.run("Judge", output=Verdict)
    with pytest.raises(InvalidAnswer, match="no final message"):
        await thread.run("Judge")


@pytest.mark.parametrize("name", [DIRECT, CODE_MODE])
async def test_a_stream_reports_commands_text_and_cost_in_order(codex, model, tmp_path, name):
    (tmp_path / "a.txt").write_text("hello\n")
    model.script(Shell("cat a.txt"), Say("It says hello.", deltas=3))
    thread = await codex.start_thread(tmp_path, model=name)

    events = [event async for event in thread.stream("Read it")]

    kinds = [type(event) for event in events if not isinstance(event, Usage)]
    assert kinds == [CommandStarted, CommandFinished, MessageDelta, MessageDelta, MessageDelta, Message, Completed]
    finished = next(event for event in events if isinstance(event, CommandFinished))
    assert (finished.reads, finished.exit_code, finished.output) == ((str(tmp_path / "a.txt"),), 0, "hello\n")
    assert "".join(event.text for event in events if isinstance(event, MessageDelta)) == "It says hello."
    assert [event for event in events if isinstance(event, Usage)] == [Usage(100, 40, 10), Usage(200, 80, 20)]
    assert events[-1] == Completed("It says hello.", Usage(200, 80, 20))


async def test_rate_limits_arrive_as_events(thread, model):
    fields = {"used-percent": "43", "window-minutes": "300", "reset-at": "1798999999"}
    model.script(Say("ok", headers={f"x-codex-primary-{name}": value for name, value in fields.items()}))
    events = []

    await thread.run("Go", on_event=events.append)

    assert RateLimits(RateWindow(43, 300, 1798999999)) in events


async def test_the_effort_reaches_the_model_and_the_thread_reports_what_is_in_force(codex, model, tmp_path):
    thread = await codex.start_thread(tmp_path, effort="high", instructions="Be brief.")
    assert (thread.model, thread.effort) == (DIRECT, "high")

    await thread.run("One")
    await thread.run("Two", effort="low")

    assert [request.body["reasoning"]["effort"] for request in model.requests] == ["high", "low"]
    assert thread.effort == "low"
    assert "Be brief." in model.requests[0].text


async def test_a_lone_surrogate_is_cleaned_before_sending(thread, model):
    await thread.run("caf\udce9 and \ud83d")

    assert model.requests[0].prompt == "caf\ufffd and \ufffd"


async def test_a_prompt_over_the_limit_of_codex_is_refused_and_the_thread_goes_on(thread):
    with pytest.raises(RpcError) as refused:
        await thread.run("x" * (2**20 + 1))

    assert refused.value.data["input_error_code"] == "input_too_large"
    assert await thread.run("Less") == "ok"


async def test_images_go_with_the_text(thread, model, tmp_path):
    (tmp_path / "a.png").write_bytes(base64.b64decode(PIXEL))

    await thread.run("Look", images=[tmp_path / "a.png", f"data:image/png;base64,{PIXEL}"])

    assert json.dumps(model.requests[0].body).count('"input_image"') == 2
    with pytest.raises(FileNotFoundError, match=r"b\.png"):
        await thread.run("Look", images=[tmp_path / "b.png"])


async def test_steering_adds_to_the_running_turn(thread, model):
    model.script(hold := Hold())
    model.default = lambda request: f"Heard: {request.prompt}"
    turn = asyncio.create_task(thread.run("Start"))
    await hold.wait()

    await thread.steer("Go left")
    hold.release()

    assert await turn == "Heard: Go left"
    with pytest.raises(CodexError, match="No turn of ours is running"):
        await thread.steer("Go right")


async def test_an_interrupted_turn_has_no_answer_and_the_thread_goes_on(thread, model):
    model.script(hold := Hold(), "second")
    turn = asyncio.create_task(thread.run("First"))
    await hold.wait()

    await thread.interrupt()

    with pytest.raises(TurnInterrupted):
        await turn
    assert await thread.run("Second") == "second"


async def test_cancelling_a_turn_at_any_moment_interrupts_it(thread, model):
    stuck = Hold()
    model.default = lambda request: "free" if request.prompt == "Next" else stuck
    for steps in range(8):
        turn = asyncio.create_task(thread.run("Stuck"))
        for _ in range(steps):
            await asyncio.sleep(0)
        turn.cancel()
        await asyncio.wait([turn])

    assert await thread.run("Next") == "free"


async def test_leaving_a_stream_early_interrupts_the_turn_and_ends_its_commands(real_codex, codex, model, tmp_path):
    model.script(Shell("sleep 59", yield_time_ms=30_000), "second")
    with Witness() as witness:
        config = {"shell_environment_policy.set": {witness.variable: "1"}}
        thread = await codex.start_thread(tmp_path, config=config)

        def sleeping():
            return any(process.name() == "sleep" for process in witness.survivors())

        async for event in thread.stream("First"):
            if isinstance(event, CommandStarted):
                await eventually(sleeping)
                break

        assert await thread.run("Second") == "second"
        await eventually(lambda: not sleeping())


@pytest.mark.parametrize(("option", "limit"), [("timeout", "deadline"), ("silence", "silence")])
async def test_a_stalled_model_ends_the_turn_at_its_limit(thread, model, option, limit):
    stalled = Hold()
    model.default = lambda request: "second" if request.prompt == "Second" else stalled

    with pytest.raises(TurnTimeout) as late:
        await thread.run("First", **{option: 0.2})

    assert late.value.limit == limit
    assert await thread.run("Second") == "second"


async def test_concurrent_turns_on_one_thread_take_turns_and_each_gets_its_own_answer(thread, model):
    model.default = lambda request: request.prompt.upper()

    assert await asyncio.gather(*(thread.run(text) for text in "abc")) == ["A", "B", "C"]


async def test_concurrent_threads_each_get_their_own_answer(codex, model, tmp_path):
    model.default = lambda request: request.prompt.upper()

    async def ask(text):
        return await (await codex.start_thread(tmp_path)).run(text)

    assert await asyncio.gather(*map(ask, "abcdef")) == list("ABCDEF")


async def test_a_turn_that_we_did_not_start_is_waited_for_and_is_not_our_answer(codex, thread, model):
    model.script(hold := Hold("theirs"), "ours")
    await codex.request("turn/start", {"threadId": thread.id, "input": [{"type": "text", "text": "Theirs"}]})
    await hold.wait()
    turn = asyncio.create_task(thread.run("Ours"))
    await codex.models()

    hold.release()

    assert await turn == "ours"
    assert "theirs" in model.requests[1].text


async def test_an_async_on_event_is_awaited(thread):
    queue = asyncio.Queue()

    assert await thread.run("Go", on_event=queue.put) == "ok"

    assert queue.get_nowait().text == "ok"
