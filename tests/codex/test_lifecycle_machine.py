"""Random use of one client never gives two live processes, an unsettled call or a survivor."""

import asyncio
import os
import sys
from contextlib import ExitStack, suppress

import psutil
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test
from support.processes import no_survivors

from foureyes.codex import Codex, ProcessExited, Stopped

# Raise it for a soak.
EXAMPLES = int(os.environ.get("FOUREYES_TEST_EXAMPLES", "15"))

# Answers all but "hang". It holds a lock for life, and reports a predecessor that is still alive.
SERVER = """
import fcntl, os, re, sys
lock = open(sys.argv[1], "a")
try:
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
except OSError:
    print("two at once", file=lock, flush=True)
for line in sys.stdin.buffer:
    if (id := re.match(rb'{"id":(\\d+)', line)) and b'"hang"' not in line:
        os.write(1, b'{"id": %s, "result": {}}\\n' % id[1])
"""


class Lifecycle(RuleBasedStateMachine):
    def __init__(self, lock):
        super().__init__()
        self.lock = lock
        self.resources = ExitStack()
        self.witness = self.resources.enter_context(no_survivors())
        self.runner = self.resources.enter_context(asyncio.Runner())
        self.loop = self.runner.get_loop()
        self.background_errors = []
        self.loop.set_exception_handler(lambda _, context: self.background_errors.append(context))
        self.codex = None
        self.tasks = []
        self.stopped = False

    @initialize(idle=st.sampled_from([None, 0, 0.01]))
    def make_client(self, idle):
        self.codex = Codex([sys.executable, "-I", "-S", "-c", SERVER, self.lock], idle=idle)

    @rule(action=st.sampled_from(["start", "echo", "hang", "release"]), passes=st.integers(0, 5))
    def begin(self, action, passes):
        work = getattr(self.codex, action)() if action in ("start", "release") else self.codex.request(action)
        self.tasks.append(self.loop.create_task(work))
        for _ in range(passes):
            self.runner.run(asyncio.sleep(0))

    @rule()
    def call_and_wait(self):
        """A call may meet a kill or a release from just before. The client must then recover, unless stopped."""
        for _ in range(len(self.tasks) + 2):
            with suppress(Stopped, ProcessExited):
                assert self.runner.run(self.codex.request("echo")) == {}
                assert not self.stopped
                return
        assert self.stopped

    @rule(seconds=st.sampled_from([0.001, 0.02]))
    def let_time_pass(self, seconds):
        self.runner.run(asyncio.sleep(seconds))

    @precondition(lambda self: self.tasks)
    @rule(which=st.integers(0, 20))
    def cancel(self, which):
        self.tasks[which % len(self.tasks)].cancel()

    @rule()
    def kill(self):
        if pid := self.codex.pid:
            with suppress(psutil.NoSuchProcess):
                psutil.Process(pid).kill()

    @precondition(lambda self: len(self.tasks) > 3)
    @rule()
    def stop(self):
        assert self.runner.run(self.codex.stop()).grade != "unconfirmed"
        self.stopped = True
        self.witness.assert_none_survived()

    def teardown(self):
        with self.resources:
            if self.codex:
                self.runner.run(self.settle())
        assert self.background_errors == []
        assert self.lock.read_text() == ""

    async def settle(self):
        await self.codex.stop()
        for outcome in await asyncio.wait_for(asyncio.gather(*self.tasks, return_exceptions=True), 10):
            if isinstance(outcome, Exception):
                assert isinstance(outcome, Stopped | ProcessExited), outcome
        assert asyncio.all_tasks() == {asyncio.current_task()}


@pytest.mark.skipif(sys.platform == "win32", reason="The server needs flock.")
def test_random_use_never_gives_two_processes_an_unsettled_call_or_a_survivor(tmp_path):
    (lock := tmp_path / "lock").touch()

    run_state_machine_as_test(lambda: Lifecycle(lock), settings=settings(max_examples=EXAMPLES, stateful_step_count=25))
