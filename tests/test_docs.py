"""The manual's examples run, and what it lists is what there is."""

import ast
import asyncio
import inspect
import re
import shlex
from pathlib import Path

import click
import msgspec
import pytest
from support.answers import BUGGY, finding, plan, verdict

from foureyes import config
from foureyes.cli.group import COMMANDS, foureyes
from foureyes.domain.result import Result

ROOT = Path(__file__).parent.parent
PAGES = sorted((*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")))


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    ("page", "script", "printed"),
    [
        ("README.md", [verdict(finding())], "F1 high app.py:2 add subtracts"),
        ("docs/cli.md", [plan(questions=["From 0?"]), plan(), verdict()], "passed 0 110"),
    ],
)
def test_the_python_examples_run(repo, model, monkeypatch, capsys, page, script, printed):
    repo.write("app.py", BUGGY)
    monkeypatch.chdir(repo.path)
    model.script(*script)
    [example] = blocks(page, "python")
    running = eval(compile(example, page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), {})
    if inspect.iscoroutine(running):
        asyncio.run(running)
    assert capsys.readouterr().out.splitlines()[-1] == printed


def test_the_commands_in_the_examples_are_valid(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = [block for page in PAGES for block in blocks(page, "sh")]
    lines = [found for block in shown for found in re.findall(r"(?m)^(?:uv run )?foureyes ([^<&|>\n]*)", block)]
    assert len(lines) > 10
    for line in lines:
        name, *arguments = shlex.split(line, comments=True)
        foureyes.get_command(click.Context(foureyes), name).make_context(name, arguments)


def test_the_example_settings_and_result_are_valid():
    [settings] = blocks("docs/configuration.md", "toml")
    assert config.parse(settings.encode(), "the example")["block_on"] == "high"
    [result] = blocks("docs/cli.md", "json")
    assert msgspec.json.decode(result, type=Result).exit_code == 1


def test_every_setting_and_command_is_documented():
    def listed(page):
        return {name for cell in re.findall(r"(?m)^\| (`.*?) \|", text(page)) for name in re.findall(r"`(\w+)", cell)}

    assert listed("docs/configuration.md") == set(config.Settings.__struct_fields__)
    assert listed("docs/cli.md") >= set(COMMANDS)


def test_every_link_leads_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)#]+)", text(page))]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
