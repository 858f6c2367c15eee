"""Each preset, with the real agent."""

import json
import os

import pytest
from support.messages import Refuse, Use

from foureyes.executors import ExecutorError, open_executor
from foureyes.testing import HttpError, Shell, ToolCall

LOST = "11111111-1111-4111-8111-111111111111"


class ClaudePreset:
    refusal = Refuse(401, "Scripted failure.")

    def __init__(self, request):
        self.agent = request.getfixturevalue("claude")
        self.model, self.write = self.agent.model, self.agent.write
        os.environ["CLAUDE_CODE_MAX_RETRIES"] = "0"

    def overreach(self, path):
        return self.agent.write(path, "x")


class DshPreset:
    refusal = Refuse(401, "Scripted failure.")

    def __init__(self, request):
        self.agent = request.getfixturevalue("dsh")
        self.model, self.write = self.agent.model, self.agent.write

    def overreach(self, path):
        escalation = {"sandbox_permissions": "danger-full-access", "justification": "It is needed."}
        return Use("write", {"file_path": str(path), "content": "x", **escalation})


class CodexPreset:
    refusal = HttpError(400)

    def __init__(self, request):
        self.model = request.getfixturevalue("model")

    def write(self, path, content):
        return ToolCall("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{content}*** End Patch\n")

    def overreach(self, path):
        return Shell(f"touch {path}", sandbox_permissions="require_escalated", justification="It is needed.")


PRESETS = {"claude": ClaudePreset, "dsh": DshPreset, "codex": CodexPreset}


@pytest.fixture(params=PRESETS)
def name(request):
    return request.param


@pytest.fixture
def preset(name, request):
    return PRESETS[name](request)


def opened(name, folder, **options):
    return open_executor(name, folder, codex=os.environ["FOUREYES_CODEX"], **options)


async def test_it_edits_and_keeps_its_conversation_between_prompts_and_processes(name, preset, repo):
    os.environ["CLAUDECODE"] = "1"
    long_prompt = "第一 " + "word " * 40_000 + "end of the first"
    preset.model.script(preset.write(repo.path / "new.py", "x = 1\n"), "Wrote it.", "Noted.", "Still here.")
    progress = []

    async with opened(name, repo.path, on_progress=progress.append) as agent:
        assert not agent.remembers
        first = await agent.send(long_prompt, timeout=60)
        assert agent.remembers
        second = await agent.send("The second", timeout=60)
    async with opened(name, repo.path, session=second.session) as agent:
        assert agent.remembers
        third = await agent.send("The third", timeout=60)

    assert (repo.path / "new.py").read_text() == "x = 1\n"
    assert any("new.py" in line for line in progress)
    assert [(reply.text, reply.denied) for reply in (first, second, third)] == [
        ("Wrote it.", []),
        ("Noted.", []),
        ("Still here.", []),
    ]
    assert first.session == second.session == third.session
    assert all(prompt in preset.model.requests[-1].text for prompt in (long_prompt, "The second", "The third"))


async def test_a_lost_session_starts_afresh_and_what_nobody_can_permit_is_refused(name, preset, repo, home):
    preset.model.script(preset.overreach(home / "outside"), "All done!")
    async with opened(name, repo.path, session=LOST) as agent:
        assert not agent.remembers
        reply = await agent.send("Go", timeout=60)

    assert reply.session not in (None, LOST)
    assert not (home / "outside").exists()
    [denial] = reply.denied
    assert str(home / "outside") in denial


async def test_the_user_decides_each_request_and_a_model_failure_is_explained(name, preset, repo, home):
    questions = []

    async def ask(question):
        questions.append(question)
        return str(home / "yes") in question

    preset.model.script(preset.overreach(home / "yes"), preset.overreach(home / "no"), "Done.", *[preset.refusal] * 3)
    async with opened(name, repo.path, ask_permission=ask) as agent:
        reply = await agent.send("Go", timeout=60)
        with pytest.raises(ExecutorError, match=f"(?s)'{name}' failed.*Scripted failure"):
            await agent.send("Again", timeout=60)

    assert ((home / "yes").exists(), (home / "no").exists()) == (True, False)
    assert reply.denied == questions[1:]
    assert len(questions) == 2


async def test_claude_reporting_success_with_its_edit_denied_by_a_rule_shows_the_denial(claude, repo):
    repo.write(".claude/settings.json", json.dumps({"permissions": {"deny": ["Edit(*.py)"]}}))
    claude.model.script(claude.write(repo.path / "new.py", "x = 1\n"), "All done!")
    async with opened("claude", repo.path) as agent:
        [denial] = (await agent.send("Go", timeout=60)).denied
    assert "new.py" in denial


async def test_claude_replies_only_when_its_subagent_has_finished(claude, repo):
    delegate = Use("Agent", {"description": "Write", "prompt": "Write new.py", "run_in_background": True})
    claude.model.script(delegate, claude.write(repo.path / "new.py", "x = 1\n"), "The subagent wrote it.", "All done!")
    async with opened("claude", repo.path) as agent:
        assert (await agent.send("Go", timeout=60)).text == "All done!"
    assert "The subagent wrote it." in claude.model.requests[3].news


async def test_dsh_reporting_success_with_its_edit_denied_by_its_sandbox_shows_the_denial(dsh, repo):
    os.environ["DSH_PERMISSION_MODE"] = "read-only"
    dsh.model.script(dsh.write(repo.path / "new.py", "x = 1\n"), "All done!")
    async with opened("dsh", repo.path) as agent:
        [denial] = (await agent.send("Go", timeout=60)).denied
    assert "new.py" in denial


async def test_a_patch_that_codex_may_not_apply_is_shown_with_its_path(request, repo):
    preset = CodexPreset(request)
    preset.model.script(preset.write(repo.path / ".git/hooks/pre-commit", "true\n"), "All done!")
    async with opened("codex", repo.path) as agent:
        [denial] = (await agent.send("Go", timeout=60)).denied
    assert "pre-commit" in denial
    assert not (repo.path / ".git/hooks/pre-commit").exists()


@pytest.mark.parametrize("distrusted", [False, True])
@pytest.mark.parametrize("folder", ["repo", "worktree"])
async def test_codex_leaves_the_users_config_and_distrust_as_they_were(folder, distrusted, model, codex_home, repo):
    repo.write(".codex/config.toml", 'developer_instructions = "From the project"\n')
    repo.commit()
    repo.git("worktree", "add", "../worktree")
    distrust = f'[projects.{json.dumps(str(repo.path))}]\ntrust_level = "untrusted"\n'
    config = model.configure(codex_home, extra=distrust if distrusted else "")
    before = config.read_bytes()

    async with opened("codex", repo.path.with_name(folder)) as agent:
        await agent.send("Go", timeout=60)

    assert config.read_bytes() == before
    assert ("From the project" in model.requests[0].text) != distrusted
