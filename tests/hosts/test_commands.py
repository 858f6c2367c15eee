"""`install`, `uninstall`, and what `doctor` says of them."""

import json
import sys

from foureyes.hosts.diagnosis import diagnose_hosts
from foureyes.hosts.install import install, installed


def hosts_in(done):
    return {each["name"]: each for each in done.json["checks"] if each["name"].endswith(("tools", "gate"))}


def test_install_shows_its_changes_and_uninstall_takes_them_back(cli, repo):
    preview = cli("install", "claude", "--project", "--when", "always", "--dry-run").out
    assert ".mcp.json" in preview
    assert "Nothing was written" in preview
    assert repo.git("status", "--porcelain", "--ignored") == ""

    assert "Start a new Claude Code session" in cli("install", "claude", "--project").out
    assert installed("claude", repo.path)
    assert cli("install", "claude", "--project").out == "Nothing to change.\n"
    assert len(cli("uninstall", "claude", "--project", "--json").json["edits"]) == 3
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_doctor_runs_each_installed_route_and_names_the_broken_one(cli, repo, model, monkeypatch):
    install("claude", repo.path)
    monkeypatch.setattr(sys, "executable", str(repo.path / "moved" / "python"))
    install("dsh")
    done = cli("doctor", "--json")
    found = hosts_in(done)
    assert done.code == 2
    assert {name: each["state"] for name, each in found.items()} == {
        "claude (project) tools": "ok",
        "claude (project) gate": "ok",
        "dsh tools": "problem",
        "dsh gate": "problem",
    }
    assert "review" in found["claude (project) tools"]["detail"]
    assert "foureyes install dsh" in found["dsh gate"]["detail"]
    assert cli("sessions", "--all", "--json").json == []


async def test_doctor_says_when_a_host_would_skip_hooks_that_work(home, model):
    (home / ".claude").mkdir()
    (home / ".claude" / "settings.json").write_text(json.dumps({"disableAllHooks": True}))
    install("claude")
    install("codex")
    problems = {each.name: each.detail for each in await diagnose_hosts() if each.state == "problem"}
    assert list(problems) == ["claude gate", "codex gate"]
    assert "disableAllHooks" in problems["claude gate"]
    assert "/hooks" in problems["codex gate"]
