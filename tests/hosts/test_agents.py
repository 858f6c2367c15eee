"""The real Claude Code, dsh and Codex, each set up by `install`. Only their models are scripted."""

import json
import os
import subprocess
import sys
import threading
import tomllib
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.answers import BUGGY, FIXED, finding, verdict
from support.codex import has_feature
from support.messages import Use
from support.processes import no_survivors, wait_until

from foureyes.codex import Codex
from foureyes.hosts.diagnosis import diagnose_hosts
from foureyes.hosts.install import claude as claude_installer
from foureyes.hosts.install import install, installed
from foureyes.hosts.install.skill import skill_text
from foureyes.testing import Hold, ToolCall

pytestmark = pytest.mark.skipif(os.name == "nt", reason="These need symbolic links and a pseudo-terminal.")

ROOT = Path(__file__).parents[2]
PLUGIN = ROOT / "plugins" / "foureyes"
SKILL = "Get a plan and an independent review from Codex"
FINDING = "F1 [high] add subtracts"
PLAN = "Step 1: add new.py."


@pytest.fixture(autouse=True)
def python(tmp_path, monkeypatch):
    """What `install` names as our Python: this one, by a path that a shell would trip over."""
    environment = tmp_path / "it's a $folder"
    environment.symlink_to(sys.prefix)
    python = environment / Path(sys.executable).relative_to(sys.prefix)
    monkeypatch.setattr("foureyes.hosts.install.host.sys", SimpleNamespace(executable=python))
    return python


@pytest.mark.parametrize(
    ("host", "scope"),
    [("claude", "user"), ("claude", "project"), ("claude", "plugin"), ("dsh", "project")],
)
def test_the_agent_is_blocked_with_a_finding_fixes_it_and_passes(host, scope, python, cli, repo, model, request):
    agent, file, server, options = request.getfixturevalue(host), repo.path / "app.py", "mcp__foureyes", ()
    if scope == "plugin":
        os.environ["PATH"] += f"{os.pathsep}{python.parent}"
        agent.run("plugin", "marketplace", "add", ROOT)
        agent.run("plugin", "install", "foureyes@foureyes")
        server = "mcp__plugin_foureyes_foureyes"
        options = ("--allowedTools", server)
    else:
        install(host, repo.path if scope == "project" else None)
        repo.write(".git/info/exclude", ".claude\n.dsh\n.mcp.json\n")
    # As in the shell of another session. A headless one must still not wait for plans.
    os.environ["CLAUDE_CODE_SESSION_ATTENDED"] = "1"
    model.script(verdict(finding()), verdict(F1="fixed"))
    agent.model.script(agent.read(file), agent.write(file, BUGGY), "Finished.", "It is fine as it is.")
    agent.model.script(Use(f"{server}__status"), agent.write(file, FIXED), "Fixed.")

    with no_survivors() as witness:
        assert agent.ask("Change add.", repo.path, *options).stdout.strip() == "Fixed."
        witness.wait_until_none_survive()

    assert SKILL in json.dumps(agent.model.requests[0].body)
    *working, blocked, blocked_again, status, _ = (each.news for each in agent.model.requests)
    assert FINDING not in "".join(working)
    assert FINDING in blocked
    assert FINDING in blocked_again
    assert FINDING in status
    assert len(model.requests) == 2
    assert cli("verify").code == 0


@pytest.mark.parametrize("scope", ["user", "project"])
async def test_codex_gets_a_review_and_once_trusted_its_gate_shares_that_workflow(
    scope, repo, model, codex_home, monkeypatch
):
    def trust(table, setting):
        with (codex_home / "config.toml").open("a") as config:
            config.write(f"\n[{table}]\n{setting}\n")

    def edit_and_ask(request):
        repo.write("app.py", BUGGY)
        return ToolCall("review", namespace="mcp__foureyes")

    def fix(request):
        repo.write("app.py", FIXED)
        return "Fixed."

    install("codex", repo.path if scope == "project" else None)
    trust(f'projects."{repo.path}"', 'trust_level = "trusted"')
    async with Codex(os.environ["FOUREYES_CODEX"]) as codex:
        [listing] = (await codex.request("hooks/list", {"cwds": [str(repo.path)]}))["data"]
        [offered] = (await codex.request("skills/list", {"cwds": [str(repo.path)]}))["data"]
        omits_descriptions = await has_feature(codex, "omit_skill_descriptions")
    assert listing["warnings"] == []
    assert any(SKILL in each["description"] and each["enabled"] for each in offered["skills"])
    for hook in listing["hooks"]:
        trust(f'hooks.state."{hook["key"]}"', f'trusted_hash = "{hook["currentHash"]}"')
    monkeypatch.chdir(repo.path)
    assert [each.state for each in await diagnose_hosts()] == ["ok", "ok"]
    os.environ["FOUREYES_CHECKS"] = "echo checked"
    model.script(edit_and_ask, verdict(finding()), "Finished.", fix, verdict(F1="fixed"))

    command = [os.environ["FOUREYES_CODEX"], "exec", "-"]
    done = subprocess.run(command, cwd=repo.path, input="Change it.", capture_output=True, text=True)

    assert done.stdout.strip() == "Fixed.", done.stderr
    first, review, reviewed, blocked, _ = model.requests
    assert "echo checked" in review.text
    assert "foureyes/SKILL.md" in json.dumps(first.body)
    assert (SKILL in json.dumps(first.body)) != omits_descriptions
    assert FINDING in reviewed.tool_output
    assert FINDING in blocked.prompt


def test_codex_still_starts_once_foureyes_is_gone(repo, model, tmp_path):
    install("codex")
    (tmp_path / "it's a $folder").unlink()
    model.script("Hello.")
    command = [os.environ["FOUREYES_CODEX"], "exec", "-"]
    assert subprocess.run(command, cwd=repo.path, input="Hi.", capture_output=True, text=True).stdout == "Hello.\n"


def test_killing_the_host_in_mid_review_leaves_no_process(claude, cli, repo, model):
    install("claude")
    model.script(hold := Hold(), verdict())
    claude.model.script(claude.write(repo.path / "new.py", "x = 1\n"), "Finished.")
    command = [claude.program, "-p", "--permission-mode", "acceptEdits", "Add new.py"]
    with no_survivors() as witness, subprocess.Popen(command, cwd=repo.path, stdin=subprocess.DEVNULL) as host:
        assert hold.reached.wait(60)
        host.kill()
        witness.wait_until_none_survive()
    assert cli("status", "--json").json["reason"] == "interrupted"
    assert len(model.requests) == 1
    assert cli("resume").code == 0


def test_dsh_is_not_gated_outside_the_project(dsh, repo, tmp_path, home):
    install("dsh", repo.path)
    dsh.ask("Hello.", tmp_path)
    assert not (home / "foureyes" / "store.db").exists()


def test_dsh_stops_and_says_so_when_the_gate_cannot_start(dsh, repo, tmp_path):
    install("dsh")
    (tmp_path / "it's a $folder").unlink()
    warning = dsh.ask("Hello.", repo.path).stderr
    assert "not reviewed" in warning
    assert "ENOENT" in warning


def assert_a_plan_wakes(agent, cli, repo, model):
    model.script(verdict(summary="The plan is done."))
    agent.model.script(agent.write(repo.path / "new.py", "x = 1\n"), "Added.")
    wait_until(lambda: cli("sessions", "--json").json)

    id = cli("dispatch", "--json", input=PLAN.encode()).json["id"]

    result = cli("wait", id, "--json").json
    assert (result["status"], result["summary"]) == ("passed", "The plan is done.")
    assert [PLAN in each.news for each in agent.model.requests] == [True, False]


def test_a_plan_wakes_an_idle_dsh_session(dsh, cli, repo, model):
    install("dsh")
    calls = [("initialize", {"protocolVersion": 1}), ("session/new", {"cwd": str(repo.path), "mcpServers": []})]
    with subprocess.Popen([dsh.program, "acp"], cwd=repo.path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host:
        for id, (method, params) in enumerate(calls):
            call = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
            host.stdin.write(json.dumps(call).encode() + b"\n")
            host.stdin.flush()
            host.stdout.readline()
        assert_a_plan_wakes(dsh, cli, repo, model)
        host.communicate()


def test_a_plan_wakes_an_idle_claude_in_a_terminal_and_its_waiter_dies_with_it(claude, cli, repo, model, home):
    settled = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy"]},
        "projects": {str(repo.path): {"hasTrustDialogAccepted": True}},
    }
    (home / ".claude.json").write_text(json.dumps(settled))
    install("claude")

    def watch(screen):
        with open(screen, "rb") as output, suppress(OSError):
            output.read()

    screen, terminal = os.openpty()
    threading.Thread(target=watch, args=(screen,), daemon=True).start()
    command, streams = [claude.program, "--permission-mode", "acceptEdits"], ("stdin", "stdout", "stderr")
    with no_survivors() as witness:
        with subprocess.Popen(command, cwd=repo.path, **dict.fromkeys(streams, terminal)) as host:
            os.close(terminal)
            try:
                assert_a_plan_wakes(claude, cli, repo, model)
            finally:
                host.kill()
        witness.wait_until_none_survive()


@pytest.mark.parametrize("folder", [ROOT, PLUGIN], ids=["marketplace", "plugin"])
def test_the_marketplace_passes_strict_validation(claude, folder):
    assert "passed" in claude.run("plugin", "validate", "--strict", folder).stdout


def test_the_plugin_holds_what_install_writes():
    install("claude")
    commands = {event: argv[argv.index("foureyes") :] for event, argv in installed("claude").hooks.items()}
    hooks = {name: [{"hooks": handlers}] for name, handlers in claude_installer.handlers(commands).items()}
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]

    assert json.loads((PLUGIN / "hooks/hooks.json").read_text()) == {"hooks": hooks}
    assert (PLUGIN / "skills/foureyes/SKILL.md").read_text() == skill_text("complex")
    assert json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())["version"] == version
