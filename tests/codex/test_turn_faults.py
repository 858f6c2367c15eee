"""Turns under orders of events and faults that only a fake App Server can show."""

import asyncio
from asyncio import create_task

import pytest
from support.app_server import Turn, line
from support.processes import running

from foureyes.codex import (
    Completed,
    ConnectionLost,
    MessageDelta,
    ProcessExited,
    Reasoning,
    RequestTimeout,
    ThreadLost,
    TurnFailed,
    TurnTimeout,
)
from foureyes.codex.asking import DECLINED, QUESTION

WHICH = [{"id": "q", "question": "Which?"}]


@pytest.fixture
async def session(fake):
    codex, server = await fake.connect()
    return codex, server, await server.open_thread(codex)


def shorten_deadlines(codex, seconds=0.1):
    """Only now, so that a busy machine has had all the time that it needs for the start-up."""
    codex._lifecycle.current.timeout = seconds


async def test_a_turn_that_completes_before_the_reply_to_its_start_returns(session):
    _, server, thread = session
    events = []
    answer = create_task(thread.run("Go", on_event=events.append))
    turn = Turn(server, thread.id, "early", await server.expect("turn/start"))

    turn.start()
    turn.item("reasoning", summary=["Thinking"])
    turn.complete("done")
    turn.acknowledge()

    assert await answer == "done"
    assert events[0] == Reasoning("Thinking")


async def test_a_fatal_error_ends_the_turn_though_silence_follows(session):
    _, server, thread = session
    answer = create_task(thread.run("Go"))
    turn = await server.begin_turn()

    turn.say("Not an answer")
    turn.notify("error", willRetry=False, error={"message": "Boom", "codexErrorInfo": {"brandNew": None}})

    with pytest.raises(TurnFailed, match="Boom") as failed:
        await answer
    assert failed.value.kind == "other"


async def test_an_exit_ends_the_running_turn_and_those_that_queue(session):
    _, server, thread = session
    answers = [create_task(thread.run(text)) for text in "ab"]
    (await server.begin_turn()).say("Not an answer")

    server.do("os._exit(9)")

    assert [type(error) for error in await asyncio.gather(*answers, return_exceptions=True)] == [ProcessExited] * 2


async def test_only_the_final_message_of_our_own_turn_is_the_answer(session):
    _, server, thread = session
    answer = create_task(thread.run("Go"))
    turn = await server.begin_turn()

    turn.say("The answer", phase="final_answer")
    turn.say("A question on the side", phase="final_answer", delivery="async")
    turn.say("A remark", phase="commentary")
    turn.notify("item/agentMessage/delta", itemId="cut", delta="A message that was cut")
    turn.item("brandNewKind", text="An item from the future")
    Turn(server, "sub-agent", turn.id).complete("Another thread's")
    Turn(server, thread.id, "older").complete("Another turn's")
    turn.notify("model/rerouted", toModel="safer")
    turn.complete()

    assert await answer == "The answer"
    assert thread.model == "safer"


async def test_a_prompt_that_was_merged_into_the_turn_of_another_program_gets_no_answer(session):
    _, server, thread = session
    answer = create_task(thread.run("Go"))
    turn = await server.begin_turn()

    turn.item("userMessage", clientId=None)
    turn.item("userMessage", clientId=turn.request["params"]["clientUserMessageId"])
    turn.complete("An answer to both")

    with pytest.raises(TurnFailed, match="another program"):
        await answer


async def test_no_turn_starts_until_the_interruption_is_confirmed(session):
    codex, server, thread = session
    first = create_task(thread.run("First"))
    turn = await server.begin_turn()
    first.cancel()
    second = create_task(thread.run("Second"))

    await server.answer("turn/interrupt", {})
    await server.ping(codex)
    await server.ping(codex)
    turn.complete("Too late")

    (await server.begin_turn()).complete("second")
    assert await second == "second"


async def test_a_turn_cancelled_before_the_reply_to_its_start_is_interrupted_once_it_has_an_id(session):
    codex, server, thread = session
    answer = create_task(thread.run("Go"))
    turn = Turn(server, thread.id, "late", await server.expect("turn/start"))
    answer.cancel()
    await server.ping(codex)

    turn.acknowledge()
    turn.start()

    await turn.confirm_interruption()
    await server.ping(codex)


async def test_a_turn_cancelled_while_it_queues_is_never_started(session):
    codex, server, thread = session
    first, second = (create_task(thread.run(text)) for text in "ab")
    turn = await server.begin_turn()

    second.cancel()
    turn.complete("first")

    assert await first == "first"
    await server.ping(codex)


async def test_an_interruption_that_is_never_confirmed_retires_the_process(session):
    codex, server, thread = session
    first = create_task(thread.run("First"))
    await server.begin_turn()
    await server.ping(codex)
    shorten_deadlines(codex)

    first.cancel()

    with pytest.raises(ConnectionLost, match="did not confirm an interruption"):
        await thread.run("Second")
    await server.expect("turn/interrupt")
    await server.expect("EOF")


async def test_a_turn_start_that_is_never_answered_retires_the_process(session):
    codex, server, thread = session
    shorten_deadlines(codex)

    with pytest.raises(RequestTimeout, match="turn/start"):
        await thread.run("Go")

    assert codex.pid is None
    await codex.release()
    assert not running(server.pid)


async def test_the_deadline_interrupts_a_turn_even_while_nobody_reads(session):
    _, server, thread = session
    events = thread.stream("Go", timeout=0.1)
    reading = create_task(anext(events))
    turn = await server.begin_turn()
    turn.say("A start")

    await turn.confirm_interruption()

    with pytest.raises(TurnTimeout):
        await read_on(reading, events)


async def read_on(first, events):
    return [await first, *[event async for event in events]]


@pytest.mark.parametrize("why", ["cancelled", "timed out"])
async def test_a_thread_whose_start_is_answered_after_its_caller_left_is_released(fake, why):
    codex, server = await fake.connect()
    account = server.routine.pop("account/read")
    opening = create_task(codex.start_thread(writable=True))
    request = await server.expect("account/read")
    shorten_deadlines(codex, 0.1 if why == "timed out" else 30)
    server.reply(request, account)
    request = await server.expect("thread/start")
    if why == "cancelled":
        opening.cancel()
    with pytest.raises(RequestTimeout if why == "timed out" else asyncio.CancelledError):
        await opening

    server.reply(request, {"thread": {"id": "orphan"}, "model": "fake"})

    assert (await server.expect("thread/unsubscribe"))["params"] == {"threadId": "orphan"}


async def test_a_fork_that_is_answered_after_its_caller_left_is_released(fake):
    codex, server = await fake.connect()
    thread = await server.open_thread(codex, ephemeral=False)
    answer = create_task(thread.run("Go"))
    (await server.begin_turn()).complete("ok")
    await answer
    forking = create_task(thread.fork())
    request = await server.expect("thread/fork")
    forking.cancel()

    server.reply(request, {"thread": {"id": "orphan"}, "model": "fake"})

    assert (await server.expect("thread/unsubscribe"))["params"] == {"threadId": "orphan"}


async def test_closing_waits_for_the_unloading_and_not_just_the_acknowledgement(session):
    codex, server, thread = session
    closing = create_task(thread.close())
    await server.answer("thread/unsubscribe", {"status": "unsubscribed"})
    await server.ping(codex)
    assert not closing.done()

    server.notify("thread/closed", threadId=thread.id)

    await closing
    with pytest.raises(ThreadLost):
        await thread.run("Go")


async def test_every_request_in_mid_turn_is_declined_and_the_turn_goes_on(session):
    _, server, thread = session
    answer = create_task(thread.run("Go"))
    turn = await server.begin_turn()

    for method, declined in DECLINED.items():
        for asker in (turn, Turn(server, "unknown", None)):
            asker.ask(method)
            assert await server.next() == {"id": 0, "result": declined}
    turn.complete("done")

    assert await answer == "done"


async def test_a_handler_that_raises_declines_and_fails_the_turn(fake):
    async def on_approval(_):
        raise LookupError("my bug")

    codex, server = await fake.connect()
    answer = create_task((await server.open_thread(codex, on_approval=on_approval)).run("Go"))
    turn = await server.begin_turn()

    turn.ask("item/commandExecution/requestApproval", command="rm -r x")

    assert (await server.next())["result"] == {"decision": "decline"}
    with pytest.raises(LookupError, match="my bug"):
        await answer
    await turn.confirm_interruption()


async def test_an_open_question_is_no_silence_and_is_withdrawn_with_its_turn(fake, monkeypatch):
    asked = asyncio.Event()

    async def on_question(_):
        asked.set()
        await asyncio.Event().wait()

    # The turn's clock stands still until the question is open, and then leaps.
    monkeypatch.setattr("foureyes.codex.turn.monotonic", lambda: 1000 * asked.is_set())
    codex, server = await fake.connect()
    thread = await server.open_thread(codex, on_question=on_question)
    answer = create_task(thread.run("Go", silence=0.01))
    turn = await server.begin_turn()
    turn.ask(QUESTION, questions=WHICH)
    await asked.wait()

    done, _ = await asyncio.wait([answer], timeout=0.05)
    assert not done
    answer.cancel()

    assert (await server.next())["result"] == {"answers": {}}
    await turn.confirm_interruption()


async def test_a_slow_reader_costs_bounded_memory_and_starves_nobody(session, monkeypatch):
    monkeypatch.setattr("foureyes.codex.turn.BACKLOG_LIMIT", 100_000)
    codex, server, thread = session
    events = thread.stream("Go")
    reading = create_task(anext(events))
    turn = await server.begin_turn()
    delta = line(method="item/agentMessage/delta", params={**turn.ids, "itemId": "m", "delta": "x" * 1000})
    server.stdout(delta)
    await reading

    server.do(f"write(1, {delta!r} * 5000)")
    turn.complete("The answer")
    await server.ping(codex)

    *kept, last = [event async for event in events]
    assert {type(event) for event in kept} == {MessageDelta}
    assert len(kept) <= 100
    assert last == Completed("The answer", last.usage, skipped=5001 - len(kept))
