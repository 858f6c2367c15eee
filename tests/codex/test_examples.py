import os
import subprocess
import sys
from pathlib import Path

import pytest

from foureyes.testing import HttpError, Message, Shell

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(real_codex, tmp_path, tmp_path_factory, monkeypatch):
    """Runs an example, with the Codex under test as the one on PATH."""
    folder = tmp_path_factory.mktemp("bin")
    (folder / "codex").symlink_to(real_codex[0])
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    return lambda name, *arguments: subprocess.run(
        [sys.executable, EXAMPLES / name, *arguments], cwd=tmp_path, capture_output=True, text=True
    )


def test_ask_prints_the_commands_and_streams_the_answer(run, model):
    model.script(Shell("ls"), Message("It does nothing.", deltas=3))

    done = run("ask.py", "What does it do?")

    assert (done.returncode, done.stdout) == (0, "It does nothing.\n")
    assert done.stderr.startswith("running ")


def test_summarize_gives_each_file_its_typed_answer_or_its_error(run, model):
    model.default = lambda request: {"purpose": "Adds.", "risks": []} if "a.py" in request.prompt else HttpError(401)

    first, second = run("summarize.py", "a.py", "b.py").stdout.splitlines()

    assert first == "a.py: Adds. Risks: 0. Tokens: 110."
    assert second.startswith("b.py: Codex is not logged in")
