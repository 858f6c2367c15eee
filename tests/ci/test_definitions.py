"""The files that GitHub and pre-commit read."""

import shlex
import shutil
import subprocess
import sys

import pytest
from ruamel.yaml import YAML
from support.action import ACTION, ROOT


def lint(program, *arguments, cwd):
    if not shutil.which(program):
        pytest.skip(f"There is no {program} on PATH.")
    done = subprocess.run([program, *arguments], cwd=cwd, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_actionlint_accepts_the_action_and_the_examples(repo):
    repo.write("foureyes/action.yml", (ROOT / "action.yml").read_text())
    for name in ("pull-request.yml", "many-repositories.yml"):
        example = (ROOT / "examples/ci" / name).read_text()
        repo.write(f".github/workflows/{name}", example.replace("OWNER/foureyes@main", "./foureyes"))
    # actionlint reads only an action's metadata, so its steps are also given to it as a workflow.
    steps_as_workflow = {
        "on": {"workflow_call": {"inputs": {name: {"type": "string"} for name in ACTION["inputs"]}}},
        "jobs": {"action": {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}},
    }
    YAML().dump(steps_as_workflow, repo.path / ".github/workflows/steps.yml")
    # GitHub's `cache-mode` is newer than actionlint 1.7.12.
    lint("actionlint", "-ignore", 'unexpected key "cache-mode"', cwd=repo.path)


def test_the_example_can_save_its_cache_and_uploads_sarif_for_the_head():
    job = YAML(typ="safe").load(ROOT / "examples/ci/pull-request.yml")["jobs"]["review"]
    upload = job["steps"][-1]["with"]
    assert job["cache-mode"] == "write"
    assert (upload["checkout_path"], upload["sha"]) == (
        "${{ steps.review.outputs.reports }}",
        "${{ github.event.pull_request.head.sha }}",
    )


def test_shellcheck_accepts_the_scripts():
    lint("shellcheck", *(ROOT / "action").iterdir(), "--external-sources", cwd=ROOT)


def test_inputs_reach_the_shell_only_through_the_environment():
    assert [step["name"] for step in ACTION["runs"]["steps"] if "${{" in step["run"]] == []


def test_the_verify_hook_accepts_only_what_the_review_hook_passed(repo, model):
    hooks = {hook["id"]: shlex.split(hook["entry"]) for hook in YAML(typ="safe").load(ROOT / ".pre-commit-hooks.yaml")}

    def run(hook):
        return subprocess.run([sys.executable, "-m", *hooks[hook]], cwd=repo.path, capture_output=True).returncode

    repo.write("new.py", "x = 1\n")
    repo.git("add", "new.py")
    model.script({"summary": "Fine.", "complete": True, "findings": [], "rulings": []})
    assert [run("foureyes-verify"), run("foureyes-review"), run("foureyes-verify")] == [3, 0, 0]
