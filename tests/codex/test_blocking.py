import signal
import subprocess
import sys
import threading
from contextlib import suppress

import psutil
import pytest
from support.processes import no_survivors, wait_until
from support.programs import posix_only

from foureyes.codex import CommandStarted, Completed, MessageDelta, Stopped, TurnInterrupted, Usage, blocking
from foureyes.testing import Hold, Shell, ToolCall


def test_a_script_runs_streams_forks_and_answers_questions_without_await(real_codex, model, tmp_path):
    options = [{"label": label, "description": ""} for label in "AB"]
    question = {"id": "q", "header": "Q", "question": "Which?", "options": options}
    model.script("one", ToolCall("request_user_input", {"questions": [question]}), lambda request: request.tool_output)

    with no_survivors(), blocking.Codex(real_codex) as codex:
        # A handler may itself use the client.
        thread = codex.start_thread(tmp_path, ephemeral=False, on_question=lambda _: codex.models()[0].model)
        events = list(thread.stream("One"))
        assert (type(events[0]), events[-1]) == (MessageDelta, Completed("one", Usage(100, 40, 10)))
        assert codex.models()[0].model in thread.fork().run("Two")
        assert [info.id for info in codex.list_threads()] == [thread.id]

    with pytest.raises(Stopped):
        thread.run("Three")


def test_ctrl_c_and_leaving_a_stream_both_interrupt_the_turn(real_codex, model, tmp_path, request):
    # A suite that a script starts in the background inherits an ignored SIGINT.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))

    def press_ctrl_c(_):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return Hold()

    model.script(press_ctrl_c, Shell("sleep 59", yield_time_ms=59_000), "free")
    with blocking.Codex(real_codex) as codex:
        thread = codex.start_thread(tmp_path)
        with pytest.raises(KeyboardInterrupt):
            thread.run("Stall")
        for _ in thread.stream("Sleep"):
            break

        assert thread.run("Next") == "free"
        assert model.requests[-1].prompt == "Next"


def test_on_event_can_interrupt_its_own_turn(real_codex, model, tmp_path):
    model.script(Shell("sleep 59", yield_time_ms=59_000))
    with blocking.Codex(real_codex) as codex, codex.start_thread(tmp_path) as thread, pytest.raises(TurnInterrupted):
        thread.run("Sleep", on_event=lambda _: thread.interrupt())


@posix_only
def test_a_forked_worker_can_make_a_client_of_its_own(real_codex):
    script = f"""
import multiprocessing
from foureyes.codex import blocking

def ask():
    with blocking.Codex({real_codex!r}) as codex:
        return codex.start_thread().run("Go")

ask()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(ask).get(30))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "ok\n"


def test_leaving_a_stream_ends_its_command_though_the_script_does_nothing_more(real_codex, model, tmp_path):
    model.script(Shell("sleep 59", yield_time_ms=1), hold := Hold())
    with no_survivors() as witness, blocking.Codex(real_codex) as codex:
        config = {"shell_environment_policy.set": {witness.variable: "1"}}

        def sleeping():
            with suppress(psutil.NoSuchProcess):
                return any(process.name() == "sleep" for process in witness.survivors())
            return False

        thread = codex.start_thread(tmp_path, config=config)
        for event in thread.stream("Sleep"):
            assert type(event) is CommandStarted
            wait_until(lambda: hold.reached.is_set() and sleeping())
            break

        wait_until(lambda: not sleeping())
