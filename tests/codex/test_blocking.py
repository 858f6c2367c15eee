import signal
import threading

import pytest
from support.processes import no_survivors

from foureyes.codex import Completed, MessageDelta, Stopped, Usage, blocking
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


def test_ctrl_c_and_leaving_a_stream_both_interrupt_the_turn(real_codex, model, tmp_path):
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
