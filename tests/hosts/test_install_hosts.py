"""The real hosts obey what `install` wrote."""

import json
import os
import subprocess
import threading
import tomllib
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from support.messages import Use
from support.standin import StandIn

from foureyes.codex import Codex
from foureyes.hosts.install import claude as claude_installer
from foureyes.hosts.install import install, installed
from foureyes.hosts.install.skill import skill_text
from foureyes.testing import ToolCall

pytestmark = pytest.mark.skipif(os.name == "nt", reason="The stand-in is a shell script.")

ROOT = Path(__file__).parents[2]
PLUGIN = ROOT / "plugins" / "foureyes"
SKILL = "Get a plan and an independent review from Codex"
FINDING = "F1: add() subtracts"


@pytest.fixture
def standin(tmp_path, monkeypatch):
    standin = StandIn(tmp_path / "it's a $folder")
    monkeypatch.setattr("foureyes.hosts.install.host.sys", SimpleNamespace(executable=standin.program))
    return standin


def assert_session_was_gated(standin, repo, requests):
    assert SKILL in json.dumps(requests[0].body)
    assert "The stand-in has reviewed." in requests[1].text
    assert FINDING not in requests[1].text
    assert FINDING in requests[2].text
    calls = [standin.calls(event) for event in ("session-start", "stop", "session-end")]
    assert [len(payloads) for payloads in calls] == [1, 2, 1]
    [(_, cwd)] = {(payload["session_id"], payload["cwd"]) for payloads in calls for payload in payloads}
    assert cwd == str(repo.path)


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("host", ["claude", "dsh"])
def test_the_host_has_the_skill_calls_the_server_and_is_sent_back_by_the_gate(host, scope, standin, repo, request):
    agent = request.getfixturevalue(host)
    install(host, repo.path if scope == "project" else None)
    standin.leave("block", FINDING)
    standin.leave("hold", "An inbox with no plan must not keep a headless host from exiting.")
    agent.model.script(Use("mcp__foureyes__review"), "Finished.", "Fixed.")

    assert agent.ask("Change it.", repo.path).stdout.strip() == "Fixed."
    assert_session_was_gated(standin, repo, agent.model.requests)
    assert psutil.wait_procs(standin.running(), timeout=30)[1] == []


@pytest.mark.parametrize("scope", ["user", "project"])
async def test_codex_calls_the_server_and_obeys_the_gate_once_trusted(scope, standin, repo, model, codex_home):
    def trust(table, setting):
        with (codex_home / "config.toml").open("a") as config:
            config.write(f"\n[{table}]\n{setting}\n")

    install("codex", repo.path if scope == "project" else None)
    trust(f'projects."{repo.path}"', 'trust_level = "trusted"')
    async with Codex(os.environ["FOUREYES_CODEX"]) as codex:
        [listing] = (await codex.request("hooks/list", {"cwds": [str(repo.path)]}))["data"]
    assert listing["warnings"] == []
    for hook in listing["hooks"]:
        trust(f'hooks.state."{hook["key"]}"', f'trusted_hash = "{hook["currentHash"]}"')
    standin.leave("block", FINDING)
    model.script(ToolCall("review", namespace="mcp__foureyes"), "Finished.", "Fixed.")

    command = [os.environ["FOUREYES_CODEX"], "exec", "-"]
    done = subprocess.run(command, cwd=repo.path, input="Change it.", capture_output=True, text=True)

    assert done.stdout.strip() == "Fixed.", done.stderr
    assert_session_was_gated(standin, repo, model.requests)


def test_dsh_is_not_gated_outside_the_project(dsh, standin, repo, tmp_path):
    install("dsh", repo.path)
    dsh.ask("Hello.", tmp_path)
    assert standin.calls("session-start") == standin.calls("stop") == []


def test_dsh_stops_and_says_so_when_the_gate_crashes(dsh, standin, repo):
    install("dsh")
    standin.leave("crash", "No module named foureyes")
    warning = dsh.ask("Hello.", repo.path).stderr
    assert "not reviewed" in warning
    assert "No module named foureyes" in warning


def test_a_plan_wakes_an_idle_dsh_session(dsh, standin, repo):
    install("dsh")
    standin.leave("plan", "Step 1: rename add.")
    calls = [("initialize", {"protocolVersion": 1}), ("session/new", {"cwd": str(repo.path), "mcpServers": []})]
    with subprocess.Popen([dsh.program, "acp"], cwd=repo.path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host:
        for id, (method, params) in enumerate(calls):
            host.stdin.write(
                json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).encode() + b"\n"
            )
            host.stdin.flush()
            host.stdout.readline()
        dsh.model.wait_for("Step 1: rename add.")
        host.communicate()
    assert len(dsh.model.requests) == 1


def test_a_plan_wakes_an_idle_claude_in_a_terminal(claude, standin, repo, home):
    settled = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy"]},
        "projects": {str(repo.path): {"hasTrustDialogAccepted": True}},
    }
    (home / ".claude.json").write_text(json.dumps(settled))
    install("claude")
    standin.leave("plan", "Step 1: rename add.")

    def watch(screen):
        with open(screen, "rb") as output, suppress(OSError):
            output.read()

    screen, terminal = os.openpty()
    threading.Thread(target=watch, args=(screen,), daemon=True).start()
    with subprocess.Popen([claude.program], cwd=repo.path, stdin=terminal, stdout=terminal, stderr=terminal) as host:
        os.close(terminal)
        try:
            assert claude.model.wait_for("Step 1: rename add.") is claude.model.requests[0]
        finally:
            host.terminate()


def test_headless_claude_waits_for_no_plan_even_inside_an_attended_session(claude, standin, repo):
    install("claude")
    os.environ["CLAUDE_CODE_SESSION_ATTENDED"] = "1"
    claude.ask("Hello.", repo.path)
    assert standin.calls("stop")
    assert not standin.calls("inbox")


@pytest.mark.parametrize("folder", [ROOT, PLUGIN], ids=["marketplace", "plugin"])
def test_the_marketplace_passes_strict_validation(claude, folder):
    assert "passed" in claude.run("plugin", "validate", "--strict", folder).stdout


def test_the_plugin_installs_from_the_marketplace_and_gates(claude, standin, repo):
    os.environ["PATH"] = f"{standin.folder}{os.pathsep}{os.environ['PATH']}"
    claude.run("plugin", "marketplace", "add", ROOT)
    claude.run("plugin", "install", "foureyes@foureyes")
    standin.leave("block", FINDING)
    claude.model.script(Use("mcp__plugin_foureyes_foureyes__review"), "Finished.", "Fixed.")

    claude.ask("Change it.", repo.path, "--allowedTools", "mcp__plugin_foureyes_foureyes")

    assert_session_was_gated(standin, repo, claude.model.requests)


def test_the_plugin_holds_what_install_writes():
    install("claude")
    commands = {event: argv[argv.index("foureyes") :] for event, argv in installed("claude").hooks.items()}
    hooks = {name: [{"hooks": handlers}] for name, handlers in claude_installer.handlers(commands).items()}
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]

    assert json.loads((PLUGIN / "hooks/hooks.json").read_text()) == {"hooks": hooks}
    assert (PLUGIN / "skills/foureyes/SKILL.md").read_text() == skill_text("complex")
    assert json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())["version"] == version
