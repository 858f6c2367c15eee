import ast
import asyncio
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.programs import posix_only

from foureyes.testing import Hold, HttpError, Message, Shell

EXAMPLES = Path(__file__).parents[2] / "examples"
DOCS = Path(__file__).parents[2] / "docs"


def python_in(page):
    return re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


async def names_after(fragment, **names):
    """Run code that may use `await` outside a function."""
    if running := eval(compile(fragment, "fragment", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names):
        await running
    return names


@pytest.fixture
def run(real_codex, tmp_path, tmp_path_factory, monkeypatch):
    """Runs Python, with the Codex under test as the one on PATH."""
    folder = tmp_path_factory.mktemp("bin")
    (folder / "codex").symlink_to(real_codex[0])
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    return lambda *arguments: subprocess.run([sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True)


def test_ask_prints_the_commands_and_streams_the_answer(run, model):
    model.script(Shell("ls"), Message("It does nothing.", deltas=3))

    done = run(EXAMPLES / "ask.py", "What does it do?")

    assert (done.returncode, done.stdout) == (0, "It does nothing.\n")
    assert done.stderr.startswith("running ")


def test_summarize_gives_each_file_its_typed_answer_or_its_error(run, model):
    model.default = lambda request: {"purpose": "Adds.", "risks": []} if "a.py" in request.prompt else HttpError(401)

    first, second = run(EXAMPLES / "summarize.py", "a.py", "b.py").stdout.splitlines()

    assert first == "a.py: Adds. Risks: 0. Tokens: 110."
    assert second.startswith("b.py: Codex is not logged in")


@posix_only
async def test_the_code_in_the_library_page_runs(run, model, tmp_path, monkeypatch):
    first_turn, any_program = python_in("library.md")
    model.script({"purpose": "Adds.", "risks": []})
    (tmp_path / "make").write_text("#!/bin/sh\ncat; echo failed >&2; exit 2")
    (tmp_path / "make").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    assert run("-c", first_turn).stdout == "Adds. Usage(input=100, cached=40, output=10)\n"
    names = await names_after(any_program)
    assert (names["output"], names["code"], names["receipt"].survivors) == (b"failed\n", 2, ())


async def test_the_code_in_the_testing_page_runs(run, model, thread, tmp_path):
    whole_test, holding, settings = python_in("testing.md")

    done = run("-c", whole_test)
    assert done.returncode == 0, done.stderr
    names = await names_after(holding, asyncio=asyncio, Hold=Hold, model=model, thread=thread)
    assert await names["turn"] == "Done."
    await names_after(settings, model=model, home=tmp_path)
    assert "stream_max_retries = 0" in (tmp_path / "config.toml").read_text()
