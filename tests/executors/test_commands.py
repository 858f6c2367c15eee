"""`acp:` and `cmd:`, and the faults that a real agent can't be made to show."""

import asyncio
import os
import shlex
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from foureyes.domain.errors import UsageError
from foureyes.executors import ExecutorError, check_executor, open_executor
from foureyes.executors.executor import MAX_TEXT
from foureyes.executors.step import MAX_DENIALS, Step

ACP_AGENT = "acp:" + shlex.join([sys.executable, str(Path(__file__).with_name("acp_agent.py"))])


def python(code, protocol="cmd"):
    return f"{protocol}:" + shlex.join([sys.executable, "-uc", f"import os, sys, threading\n{code}"])


async def reply_of(spec, folder, prompt="Go", **options):
    async with open_executor(spec, folder, **options) as agent:
        return await agent.send(prompt, timeout=60)


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        ("cursor", "not an executor"),
        ("cmd: ", "not an executor"),
        ("claude:fast", "not an executor"),
        ("claude", "'claude' was not found"),
        ("dsh", "'dsh' was not found"),
        ("codex", "names no program"),
        ("acp:no-such-agent --acp", "'no-such-agent' was not found"),
        ("cmd:agent 'oops", "quotes"),
        ("cmd:agent && make", "sh -c 'agent && make'"),
    ],
)
def test_a_wrong_spec_is_a_usage_error(spec, complaint, tmp_path):
    os.environ["PATH"] = str(tmp_path)
    with pytest.raises(UsageError, match=complaint):
        check_executor(spec, codex="no-such-codex")


def test_checking_a_spec_does_not_load_the_acp_sdk():
    code = f"import sys, foureyes.executors as e; e.check_executor({ACP_AGENT!r}); sys.exit('acp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


async def test_a_command_gets_the_prompt_on_stdin_in_the_workspace_with_our_gate_off(tmp_path):
    os.environ["CLAUDECODE"] = "1"
    prompt = "改 $(it)\n" * 30_000
    code = (
        "open('got', 'wb').write(sys.stdin.buffer.read())\nprint(os.getenv('FOUREYES_GATE'), os.getenv('CLAUDECODE'))"
    )
    async with open_executor(python(code), tmp_path, session="ignored") as agent:
        for _ in range(2):
            reply = await agent.send(prompt, timeout=60)
            assert (reply.text, reply.session, agent.remembers) == ("off None", None, False)
    assert (tmp_path / "got").read_bytes() == prompt.encode()


async def test_a_flood_from_a_command_that_reads_nothing_is_cut_to_its_end(tmp_path):
    progress = []
    flood = python("print('\\x1b[2J' + 'x' * 20_000_000 + ' the end', end='')")
    reply = await reply_of(flood, tmp_path, "y" * 200_000, on_progress=progress.append)
    assert len(reply.text) == MAX_TEXT
    assert reply.text.endswith("the end")
    assert all(len(line) < 400 and line.isprintable() for line in progress)


async def test_what_a_command_leaves_running_ends_with_its_step(tmp_path):
    code = "import subprocess\nprint(subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)']).pid)"
    async with open_executor(python(code), tmp_path) as agent:
        assert not psutil.pid_exists(int((await agent.send("Go", timeout=60)).text))


@pytest.mark.parametrize("protocol", ["cmd", "acp"])
async def test_an_agent_that_exits_with_an_error_is_quoted(protocol, tmp_path):
    with pytest.raises(ExecutorError, match="exited with code 1: Please log in"):
        await reply_of(python("sys.exit('Please log in')", protocol), tmp_path)


async def test_an_agent_that_cannot_start_says_why(tmp_path):
    with pytest.raises(ExecutorError, match="could not be started"):
        await reply_of(python("pass"), tmp_path / "missing")


async def test_an_agent_past_its_deadline_is_stopped_for_good(tmp_path):
    async with open_executor(python("threading.Event().wait()"), tmp_path) as agent:
        with pytest.raises(ExecutorError, match=r"did not finish within 0\.2 s"):
            await agent.send("Go", timeout=0.2)
        assert psutil.Process().children(recursive=True) == []
        with pytest.raises(ExecutorError, match="was stopped"):
            await agent.send("Go", timeout=60)


@pytest.mark.skipif(os.name == "nt", reason="The agent is a shell script.")
async def test_the_step_ends_when_claude_prints_its_result_and_does_not_exit(tmp_path):
    fake = tmp_path / "claude"
    fake.write_text('#!/bin/sh\necho \'{"type": "result", "result": "\'$$\'"}\'\nexec sleep 600\n')
    fake.chmod(0o755)
    os.environ["PATH"] = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    async with open_executor("claude", tmp_path) as agent:
        assert not psutil.pid_exists(int((await agent.send("Go", timeout=60)).text))


async def test_an_endless_line_is_refused(tmp_path):
    code = "threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0))).start()\nwhile 1: print(end='x' * 2**20)"
    with pytest.raises(ExecutorError, match="a message of more than"):
        await reply_of(python(code, "acp"), tmp_path)


async def test_an_acp_agent_may_edit_only_plain_files_in_the_workspace_unasked(repo, tmp_path):
    (repo.path / "link").symlink_to(tmp_path)
    async with open_executor(ACP_AGENT, repo.path, session="old") as agent:
        assert agent.remembers
        reply = await agent.send(f"edit {repo.path}/src/app.py", timeout=60)
        assert (reply.text, reply.denied, reply.session) == ("You chose allow_once", [], "old")
        for path in ("../other.py", "link/other.py", ".git/hooks/pre-commit", ".claude/settings.json"):
            reply = await agent.send(f"edit {path}", timeout=60)
            assert (reply.text, reply.denied) == ("You chose reject_once", [f'Edit ["{path}"]'])


@pytest.mark.parametrize(("prompt", "cause"), [("give up", "max_tokens"), ("die", "code 7: Out of memory")])
async def test_an_acp_turn_that_ends_early_is_a_failure_that_keeps_the_session(prompt, cause, tmp_path):
    async with open_executor(ACP_AGENT, tmp_path) as agent:
        with pytest.raises(ExecutorError, match=cause):
            await agent.send(prompt, timeout=60)
        assert agent.session == "new"


async def test_the_deadline_stands_still_while_the_user_reads_the_whole_request():
    seen = []

    async def ask(question):
        seen.append((question, deadline.when()))
        return True

    async with asyncio.timeout(60) as deadline:
        due = deadline.when()
        assert await Step(deadline, ask).permit("x" * 1000 + "\r\x1b[2K")
        assert deadline.when() >= due
    assert seen == [("x" * 1000 + r"\r\x1b[2K", None)]


async def test_the_list_of_denials_is_bounded():
    async with asyncio.timeout(60) as deadline:
        step = Step(deadline, None)
        assert not any([await step.permit(f"{number} " * 1000) for number in range(100)])
    assert len(step.denied) == MAX_DENIALS
    assert max(map(len, step.denied)) < 400
