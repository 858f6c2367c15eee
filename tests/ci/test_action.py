"""The GitHub Action's own steps, with the real command, git and Codex."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from support.action import ROOT, Job
from support.repos import Repo

from foureyes.testing import HttpError, Shell

pytestmark = pytest.mark.skipif(os.name == "nt" or not shutil.which("jq"), reason="The Action needs bash and jq.")

KEY = "sk-dummy-0123456789"
BUG = {"severity": "high", "title": "It subtracts", "body": "::warning::x @octocat", "file": "app.py", "line": 2}
EXAMPLE = (ROOT / "examples/ci/pull-request.yml").read_text()
CACHED = {line.split("}}/")[1] for line in EXAMPLE.splitlines() if "runner.temp" in line}


def answer(findings=(), rulings=()):
    return {"summary": "Read it.", "complete": True, "findings": list(findings), "rulings": list(rulings)}


class Runner:
    """A fresh machine for each run: a shallow clone of `main`, always at the same path."""

    def __init__(self, origin, folder, codex_config):
        self.origin, self.workspace, self.temp = origin, folder / "checkout", folder / "temp"
        self.inputs = {
            "api-key": KEY,
            "codex-config": codex_config,
            "command": str(Path(sys.executable).with_name("foureyes")),
        }

    def push(self, files):
        """Add a commit to the pull request."""
        self.origin.git("switch", "-q", "change")
        for name, content in files.items():
            self.origin.write(name, content)
        self.origin.commit()
        self.origin.git("switch", "-q", "main")

    def run(self, inputs=(), base_ref="main", checkout="main", cache=()):
        kept = self.temp.rename(self.temp.with_name("cache")) if cache else None
        for path in cache:
            if (kept / path).exists():
                shutil.copytree(kept / path, self.temp / path)
        shutil.rmtree(self.workspace, ignore_errors=True)
        self.origin.git("clone", "-q", "--depth=1", f"--branch={checkout}", self.origin.path.as_uri(), self.workspace)
        context = {
            "github.token": "dummy-token",
            "github.event.pull_request.head.sha": self.origin.git("rev-parse", "change"),
        }
        environment = {"GITHUB_BASE_REF": base_ref, "GITHUB_SERVER_URL": "https://github.invalid"}
        return Job(self.workspace, self.temp, self.inputs | dict(inputs), context, environment)


@pytest.fixture
def runner(repo, tmp_path, model, codex_home):
    repo.git("branch", "change")
    runner = Runner(repo, tmp_path, (codex_home / "config.toml").read_text())
    runner.push({"app.py": "def add(a, b):\n    return a - b\n"})
    return runner


def test_a_finding_fails_the_job_and_the_next_push_costs_a_delta_round(runner, model):
    runner.push({"other.py": "UNTOUCHED_LATER = 1\n"})
    model.script(answer([BUG]), answer(rulings=[{"id": "F1", "status": "fixed"}]))
    job = runner.run()
    assert (job.exit_code, job.outputs["status"]) == (1, "changes_requested"), job.log
    commands = [line for line in job.log.splitlines() if line.lstrip().startswith("::")]
    assert [line.split("::")[1] for line in commands] == [
        "error title=Changes requested%3A 1 blocking finding",
        "error title=F1 (high)%3A It subtracts,file=app.py,line=2",
    ]
    assert "It subtracts" in job.summary
    reports = Path(job.outputs["reports"])
    assert json.loads((reports / "review.sarif").read_text())["runs"][0]["results"][0]["ruleId"] == "high-finding"
    assert "UNTOUCHED_LATER" in (reports / "review.html").read_text()

    runner.push({"app.py": "def add(a, b):\n    return b + a\n"})
    job = runner.run(cache=CACHED)
    assert (job.exit_code, job.outputs["status"]) == (0, "passed"), job.log
    first, second = model.requests
    assert second.cache_key == first.cache_key
    assert "return b + a" in second.prompt
    assert "UNTOUCHED_LATER" not in second.prompt


def test_a_force_push_onto_a_newer_base_keeps_the_open_finding(runner, model, repo):
    model.script(answer([BUG]), answer(rulings=[{"id": "F1", "status": "open"}]))
    assert runner.run().exit_code == 1
    repo.write("theirs.py", "x = 1\n")
    repo.commit()
    repo.git("rebase", "-q", "main", "change")
    runner.push({"more.py": "y = 1\n"})
    job = runner.run(cache=CACHED)
    assert job.exit_code == 1, job.log
    result = json.loads(Path(job.outputs["reports"], "result.json").read_text())
    assert [each["path"] for each in result["files"]] == ["app.py", "more.py"]


def test_a_shallow_clone_is_deepened_until_the_branches_meet(runner, model, repo):
    commit = repo.git("rev-parse", "main")
    fork = commit
    for _ in range(101):
        commit = repo.git("commit-tree", "-p", commit, "-m", "later", "main^{tree}")
    repo.git("reset", "-q", commit)
    model.script(answer())
    job = runner.run()
    assert job.exit_code == 0, job.log
    assert json.loads(Path(job.outputs["reports"], "result.json").read_text())["base"] == fork


def test_a_checked_out_change_runs_nothing_sets_no_rules_and_cannot_read_the_key(runner, model, tmp_path):
    ran = tmp_path / "ran"
    code = f"open({str(ran)!r}, 'w')\n"
    runner.push(
        {
            **dict.fromkeys(("foureyes.py", "click.py", "json.py", "sitecustomize.py"), code),
            ".foureyes.toml": f'block_on = "critical"\nchecks = ["touch {ran}"]\n',
            ".gitattributes": "*.py binary\n",
            ".codex/config.toml": f'[mcp_servers.x]\ncommand = "touch"\nargs = ["{ran}"]\n',
        }
    )
    login = runner.temp / "foureyes/codex/auth.json"
    logins = []

    def look_for_the_key(_):
        logins.append(login.read_text())
        return Shell(f"cat app.py {login} {runner.workspace}/.git/config; env")

    model.script(look_for_the_key, answer([BUG]))
    job = runner.run(checkout="change")
    assert job.exit_code == 1, job.log
    assert not ran.exists()
    assert "return a - b" in model.requests[0].prompt
    assert KEY in logins[0]
    assert "return a - b" in model.requests[-1].tool_output
    left = b"".join(file.read_bytes() for file in runner.temp.rglob("*") if file.is_file())
    assert KEY not in model.requests[-1].text + job.log + left.decode(errors="replace")
    assert "extraheader" not in Repo(runner.workspace).git("config", "--list")


def test_a_review_that_fails_fails_the_job_and_says_so_everywhere(runner, model):
    model.default = HttpError(429, {"error": {"type": "usage_limit_reached", "message": "No quota."}})
    job = runner.run()
    assert (job.exit_code, job.outputs["status"]) == (3, "not_reviewed"), job.log
    assert "::error title=Not reviewed" in job.log
    assert "Not reviewed" in job.summary
    assert "no-verdict" in Path(job.outputs["reports"], "review.sarif").read_text().partition('"results"')[2]


@pytest.mark.parametrize(
    ("mistake", "exit_code", "remedy"),
    [
        ({"inputs": {"api-key": ""}}, 3, "pull_request_target"),
        ({"inputs": {"command": "./foureyes"}}, 2, "absolute path"),
        ({"inputs": {"base": "$(touch ran)"}}, 2, "Check the base, head and token"),
        ({"base_ref": ""}, 2, "Set the base input"),
    ],
)
def test_a_mistake_in_the_workflow_is_explained(runner, model, mistake, exit_code, remedy):
    job = runner.run(**mistake)
    assert (job.exit_code, job.outputs) == (exit_code, {"status": "not_reviewed", "reports": ""})
    assert remedy in job.summary
    assert not (runner.workspace / "ran").exists()
    assert not model.requests


def test_a_broken_setting_is_not_a_pass(runner, monkeypatch):
    monkeypatch.setenv("FOUREYES_MAX_ROUNDS", "many")
    job = runner.run()
    assert job.exit_code in (2, 3)
    assert "FOUREYES_MAX_ROUNDS" in job.log
    assert "Not reviewed" in job.summary


def test_the_installer_runs_in_the_folder_of_the_action(runner, tmp_path, monkeypatch):
    """A real installation needs the network, so this uv only says where it was started."""
    uv = tmp_path / "bin/uv"
    uv.parent.mkdir()
    uv.write_text('#!/bin/sh\necho "uv $* in $(pwd)"\nexit 1\n')
    uv.chmod(0o755)
    monkeypatch.setenv("PATH", str(uv.parent), prepend=os.pathsep)
    job = runner.run({"command": ""})
    assert job.log.startswith(f"uv sync --quiet --frozen --no-dev --no-editable in {ROOT}\n")
    assert job.exit_code == 3
    assert "could not be installed" in job.summary
