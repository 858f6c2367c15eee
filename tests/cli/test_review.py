import os
import subprocess
import sys
import threading

import pytest
from support.answers import BUGGY, NO_QUOTA, finding, verdict
from support.processes import no_survivors

from foureyes.cli.group import COMMANDS
from foureyes.testing import HttpError, Message, Shell


@pytest.fixture(autouse=True)
def change(repo):
    repo.write("app.py", BUGGY)


def test_json_has_the_documented_shape_and_status_repeats_it(cli, model):
    model.script(verdict(finding()))
    with no_survivors():
        done = cli("review", "--json")
    assert done.code == 1
    assert done.json.keys() >= {"workflow", "round", "status", "reason", "base", "tree", "summary", "usage"}
    expected = {"id": "F1", "severity": "high", "blocking": True, "state": "open", "file": "app.py", "line": 2}
    assert done.json["findings"][0].items() >= expected.items()
    assert done.json["files"] == [{"path": "app.py", "reviewed": True}]
    status = cli("status", "--json")
    assert (status.code, status.json) == (1, done.json)
    assert cli("status", done.json["workflow"][:5], "--json", cwd=cli.cwd.parent).json == done.json


def test_a_pipe_gets_plain_text_and_progress_goes_to_stderr(cli, model, repo):
    model.script(Shell("cat app.py"), verdict(finding(title="clears \x1b[2J the screen")))
    done = cli("review")
    assert repo.git("rev-parse", "HEAD")[:10] in done.out
    assert "return a - b" in done.out
    assert "\x1b" not in done.out + done.err
    assert ("Reading app.py" in done.err, "Reading app.py" in done.out) == (True, False)


def test_a_terminal_gets_colour_and_the_excerpt(cli, model):
    model.script(verdict(finding(title="clears \x1b[2J the screen")))
    done = cli.at_terminal("review")
    assert done.code == 1
    assert all(text in done.out for text in ("\x1b[", "F1", "the sum of both"))
    assert "\x1b[2J" not in done.out


def test_paths_are_taken_from_the_current_folder(cli, model, repo):
    repo.write("lib/-é 中.py", "x = 1\n")
    model.script(verdict())
    done = cli("review", "--json", "--", "-é 中.py", cwd=repo.path / "lib")
    assert (done.code, done.json["files"]) == (0, [{"path": "lib/-é 中.py", "reviewed": True}])


@pytest.mark.parametrize(
    ("args", "env", "message"),
    [
        (["--base", "nope"], {}, "nope"),
        (["--commit", "nope"], {}, "nope"),
        (["--base", ""], {}, "is empty"),
        (["--staged", "--commit", "HEAD"], {}, "Choose one of"),
        (["missing.py"], {}, "missing.py"),
        (["--stagd"], {}, "--staged"),
        (["--focus", "x" * 100_001], {}, "longer than 100 KB"),
        ([], {"PATH": os.path.dirname(sys.executable)}, "git"),
        ([], {"FOUREYES_CODEX": "no-such-codex"}, "no-such-codex"),
        ([], {"FOUREYES_BLOCK_ON": "all"}, "FOUREYES_BLOCK_ON"),
        ([], {"FOUREYES_HOME": os.path.join(__file__, "home")}, "Set FOUREYES_HOME"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_wrong_usage_exits_2_with_its_cause(cli, args, env, message):
    done = cli("review", *args, env=env)
    assert (done.code, done.out) == (2, "")
    assert message in done.err


@pytest.mark.parametrize("args", [["--base", "nope"], ["--bogus"], ["--base", "\udcff"]], ids=ascii)
def test_an_error_is_json_when_json_was_asked_for(cli, args):
    done = cli("review", *args, "--json")
    assert (done.code, done.json["reason"]) == (2, "usage")


@pytest.mark.parametrize(
    ("step", "reason", "message"),
    [
        (NO_QUOTA, "quota", "2027"),
        (HttpError(401), "login", "login"),
        (HttpError(400, {"error": {"message": "The model `nope` does not exist."}}), "bad_request", "`nope` does not"),
    ],
)
def test_a_refusal_exits_3_with_its_cause(cli, model, step, reason, message):
    model.default = step
    done = cli("review", "--json")
    assert (done.code, done.json["status"], done.json["reason"]) == (3, "not_reviewed", reason)
    assert message in done.json["message"]


def test_no_login_exits_3_before_any_request(cli, model, codex_home):
    model.configure(codex_home, requires_openai_auth=True)
    done = cli("review")
    assert (done.code, model.requests) == (3, [])
    assert "foureyes login" in done.out
    assert cli("doctor").code == 2

    assert cli("login", "--api-key", input=b"sk-dummy\n").code == 0
    model.script(verdict())
    assert (cli("doctor").code, cli("review").code) == (0, 0)


def test_a_broken_codex_config_is_named(cli, model, codex_home):
    model.configure(codex_home, extra="model_reasoning_effort = = 1")
    done = cli("review")
    assert (done.code, model.requests) == (3, [])
    assert "config.toml" in done.out


def test_state_inside_the_workspace_is_not_part_of_the_change(cli, model, repo):
    model.script(verdict())
    done = cli("review", "--json", env={"FOUREYES_HOME": str(repo.path / "state")})
    assert (done.json["status"], done.json["files"]) == ("passed", [{"path": "app.py", "reviewed": True}])


def test_several_branches_are_reviewed_at_once_with_no_checkout(cli, model, repo):
    for name in ("good", "bad"):
        repo.git("checkout", "-qb", name, "main")
        repo.write("app.py", f"{name} = 'on this branch only'\n")
        repo.commit()
    repo.git("checkout", "-q", "main")
    both = threading.Barrier(2, timeout=60)

    def answer(request):
        both.wait()
        return verdict(*[finding(line=1)] * ("+bad" in request.prompt))

    model.default = answer
    done = cli("review", "--branch", "good", "--branch", "bad", "--json")
    assert [(r["subject"], r["status"]) for r in done.json] == [
        ("branch good", "passed"),
        ("branch bad", "changes_requested"),
    ]
    assert (done.code, repo.git("branch", "--show-current")) == (1, "main")


@pytest.mark.parametrize("format", ["markdown", "html", "sarif", "github"])
def test_review_and_report_give_the_same_formats(cli, model, tmp_path, format):
    model.script(verdict(finding()))
    review = cli("review", "--format", format)
    report = cli("report", "--format", format, "--output", str(tmp_path / "report"))
    assert (review.code, report.code, (tmp_path / "report").read_text(encoding="utf-8")) == (1, 0, review.out)
    assert "add subtracts" in review.out


def test_the_demo_tells_the_whole_story_and_touches_nothing(cli, home):
    with no_survivors():
        done = cli("demo", env={"FOUREYES_MAX_ROUND": "a mistake of the user's"})
    assert (done.code, list(home.iterdir())) == (0, [])
    assert all(text in done.out for text in ("model is scripted", "Planned", "Changes requested", "Passed"))


def test_help_groups_every_command_and_a_typo_names_the_nearest(cli):
    listed = cli("--help").out
    assert all(f"\n  {name} " in listed for name in COMMANDS)
    assert "Did you mean 'review'" in cli("reveiw").err


def test_the_shell_completes_commands_and_options(cli):
    def complete(words):
        env = {"_FOUREYES_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        return [line.partition(",")[2] for line in cli(env=env).out.split()]

    assert "_FOUREYES_COMPLETE" in cli("completion", "zsh").out
    assert complete("foureyes ") == COMMANDS
    assert complete("foureyes review --sta") == ["--staged"]


def test_importing_a_lower_layer_loads_nothing_above_it():
    code = "import sys, foureyes.process; print(*{m.split('.')[1] for m in sys.modules if m.startswith('foureyes.')})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["process"]


def test_usage_shows_the_limits_that_codex_reported(cli, model):
    window = {"used-percent": "43", "window-minutes": "300", "reset-at": "4102444800"}
    model.script(Message(verdict(), headers={f"x-codex-primary-{name}": value for name, value in window.items()}))
    cli("review")
    assert "57% of the 5-hour limit is left" in cli("usage").out
