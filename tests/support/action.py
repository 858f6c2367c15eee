"""Runs the steps of action.yml as a GitHub runner would."""

import os
import re
import subprocess
from pathlib import Path

from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]
ACTION = YAML(typ="safe").load(ROOT / "action.yml")
BASH = ("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c")


class Job:
    """One run of the Action. `context` has the values of expressions such as `github.token`, by name."""

    def __init__(self, workspace, temp, inputs, context, environment):
        temp.mkdir(exist_ok=True)
        self._workspace = workspace
        self._context = dict(context)
        for name, declared in ACTION["inputs"].items():
            self._context[f"inputs.{name}"] = inputs.get(name) or self._evaluate(declared.get("default", ""))
        self._files = {"GITHUB_OUTPUT": temp / "output", "GITHUB_STEP_SUMMARY": temp / "summary"}
        paths = {"GITHUB_ACTION_PATH": ROOT, "RUNNER_TEMP": temp, **self._files}
        self._environment = {**os.environ, **environment, **{name: str(path) for name, path in paths.items()}}
        self.exit_code, self.log, self.summary = 0, "", ""
        for step in ACTION["runs"]["steps"]:
            if not self.exit_code or step.get("if") == "always()":
                self._run(step)
        self.outputs = {name: self._evaluate(declared["value"]) for name, declared in ACTION["outputs"].items()}

    def _run(self, step):
        for file in self._files.values():
            file.write_text("")
        done = subprocess.run(
            [*BASH, step["run"]],
            cwd=self._workspace / self._evaluate(step.get("working-directory", ".")),
            env=self._environment | {name: self._evaluate(value) for name, value in step.get("env", {}).items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self.exit_code = self.exit_code or done.returncode
        self.log += done.stdout
        self.summary += self._files["GITHUB_STEP_SUMMARY"].read_text(encoding="utf-8")
        for line in self._files["GITHUB_OUTPUT"].read_text().splitlines():
            name, _, value = line.partition("=")
            self._context[f"steps.{step['id']}.outputs.{name}"] = value

    def _evaluate(self, text):
        """Knows names, quoted strings and `||`, which is all that the Action uses."""

        def first_that_is_set(expression):
            terms = expression[1].split(" || ")
            return next(filter(None, (t.strip("'") if t.startswith("'") else self._context.get(t) for t in terms)), "")

        return re.sub(r"\$\{\{ (.+?) \}\}", first_that_is_set, text)
