import os
import sys

import pytest
from support.answers import BUGGY, FIXED, verdict
from support.processes import no_survivors

import foureyes
from foureyes.workflow.limits import CHECK_OUTPUT_CHARACTERS


@pytest.fixture(autouse=True)
def change(repo):
    repo.write("app.py", BUGGY)


@pytest.fixture
def python(tmp_path):
    def command(code):
        script = tmp_path / f"check{len(list(tmp_path.iterdir()))}.py"
        script.write_text(code)
        return f'"{sys.executable}" "{script}"'

    return command


async def test_a_failed_check_is_returned_with_no_model_call_and_never_cached(repo, model, python, tmp_path):
    check = python(f"import os, sys\nprint('1 failed')\nsys.exit(0 if os.path.exists({str(tmp_path / 'ok')!r}) else 7)")
    result = await foureyes.review(repo.path, checks=[check])
    assert (result.status, result.reason, model.requests) == ("changes_requested", "check_failed", [])
    assert [(each.exit_code, each.output.strip()) for each in result.checks] == [(7, "1 failed")]

    (tmp_path / "ok").touch()
    model.script(verdict())
    assert (await foureyes.review(repo.path, checks=[check])).status == "passed"
    assert check in model.requests[0].prompt
    (tmp_path / "ok").unlink()
    assert (await foureyes.review(repo.path, checks=[check])).status == "passed"  # stored, so not run again


async def test_a_check_that_hangs_ends_at_its_deadline_with_its_children(repo, python, monkeypatch):
    monkeypatch.setenv("FOUREYES_CHECK_TIMEOUT", "0.3")
    child = "[sys.executable, '-c', 'import time; time.sleep(60)']"
    check = python(f"import subprocess, sys\nsubprocess.run({child}, start_new_session=True)")
    with no_survivors():
        result = await foureyes.review(repo.path, checks=[check])
    assert (result.reason, result.checks[0].exit_code) == ("check_failed", None)


async def test_output_is_bounded_keeps_both_ends_and_has_no_secret(repo, python):
    repo.write(".env", "TOKEN=secret-value-12345\n")
    check = python("print('FIRST', open('.env').read())\nprint('x' * 30_000_000)\nprint('LAST')\nraise SystemExit(1)")
    [check] = (await foureyes.review(repo.path, checks=[check])).checks
    assert len(check.output) < CHECK_OUTPUT_CHARACTERS + 100
    assert (check.output.split()[0], check.output.split()[-1]) == ("FIRST", "LAST")
    assert "secret-value" not in check.output


async def test_what_a_check_rewrites_is_checked_again_and_reviewed(repo, model, python, tmp_path):
    check = python(
        f"open('app.py', 'w', newline='').write({FIXED!r})\nopen({str(tmp_path / 'runs')!r}, 'a').write('x')"
    )
    model.script(verdict())
    result = await foureyes.review(repo.path, checks=[check])
    assert (result.status, (tmp_path / "runs").read_text()) == ("passed", "xx")
    assert "b + a" in model.requests[0].prompt
    assert "a - b" not in model.requests[0].prompt


async def test_a_check_gets_no_input_and_none_of_a_git_hooks_variables(repo, python, monkeypatch):
    monkeypatch.setenv("GIT_INDEX_FILE", str(repo.path / ".git" / "index"))
    check = python("import os, sys\nprint(repr(sys.stdin.read()), os.environ.get('GIT_INDEX_FILE'))\nsys.exit(1)")
    assert (await foureyes.review(repo.path, checks=[check])).checks[0].output.strip() == "'' None"


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_the_repositorys_commands_run_only_once_a_person_trusts_them(repo, model, cli):
    def commit_check(command):
        repo.write(".foureyes.toml", f'checks = ["{command}"]')
        repo.commit()
        repo.write("app.py", f"# {command}\n")
        return cli("review", "--new", "--json").json

    model.default = verdict()
    untrusted = commit_check("exit 7")
    assert (untrusted["status"], untrusted["checks"]) == ("passed", [])
    assert "foureyes trust" in untrusted["notices"][0]
    assert cli("trust", input=b"y\n").code == 2
    assert "exit 7" in cli.at_terminal("trust", typing="y\n").out
    assert cli("review", "--json").json["reason"] == "check_failed"
    assert commit_check("exit 8")["checks"] == []


async def test_the_values_of_secret_variables_are_not_shown(repo, python, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "sk-dummy-12345")
    check = python("import os\nprint(os.environ['SOME_API_KEY'])\nraise SystemExit(1)")
    assert (await foureyes.review(repo.path, checks=[check])).checks[0].output.strip() == "[withheld]"
