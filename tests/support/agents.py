"""The real Claude Code and dsh from the project's dependencies, first on PATH and talking to a scripted model.

def test_it_writes(claude, repo):
    claude.model.script(claude.write(repo.path / "a.py", "x = 1\\n"), "Wrote it.")
    assert claude.ask("Write a.py", repo.path).stdout == "Wrote it.\\n"
"""

import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest
from deepseek_harness_runtime import bundled_runtime_path

from support.messages import MessagesModel, Use


class Agent:
    def __init__(self, name, program, home, model):
        self.model = model
        self.program = home / "bin" / f"{name}{program.suffix}"
        self.program.parent.mkdir(exist_ok=True)
        self.program.symlink_to(program)
        os.environ["PATH"] = f"{self.program.parent}{os.pathsep}{os.environ['PATH']}"
        assert Path(shutil.which(name)) == self.program

    def run(self, *args, cwd=None, input=""):
        """Run the program to its end, which must be a success."""
        done = subprocess.run([self.program, *args], cwd=cwd, input=input, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return done


class Claude(Agent):
    def ask(self, prompt, cwd, *args):
        return self.run("-p", "--permission-mode", "acceptEdits", *args, cwd=cwd, input=prompt)

    def read(self, path):
        return Use("Read", {"file_path": str(path)})

    def write(self, path, content):
        """A file that exists must be read first."""
        return Use("Write", {"file_path": str(path), "content": content})

    def shell(self, command):
        return Use("Bash", {"command": command})


class Dsh(Agent):
    def ask(self, prompt, cwd, *args):
        return self.run("headless", *args, cwd=cwd, input=prompt)

    def read(self, path):
        return Use("read", {"file_path": str(path)})

    def write(self, path, content):
        """A file that exists must be read first."""
        return Use("write", {"file_path": str(path), "content": content})


@pytest.fixture
def claude(home):
    # Importing the SDK takes a second, and only its program is wanted.
    bundle = Path(find_spec("claude_agent_sdk").origin).with_name("_bundled")
    with MessagesModel() as model:
        os.environ.update(
            ANTHROPIC_BASE_URL=model.url,
            ANTHROPIC_API_KEY="dummy",
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        )
        yield Claude("claude", bundle / ("claude.exe" if os.name == "nt" else "claude"), home, model)


@pytest.fixture
def dsh(home):
    with MessagesModel() as model:
        os.environ.update(
            DSH_HOME=str(home / ".dsh"),
            DEEPSEEK_BASE_URL=model.url,
            DEEPSEEK_API_KEY="dummy",
            DSH_TELEMETRY_MODE="DISABLED",
        )
        yield Dsh("dsh", bundled_runtime_path(), home, model)
