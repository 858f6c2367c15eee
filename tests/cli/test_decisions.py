"""Disputes, waivers, limits and questions: who may say what."""

import pytest
from support.answers import BUGGY, FIXED, finding, plan, verdict


@pytest.fixture
def blocked(repo, model, cli):
    repo.write("app.py", BUGGY + "\n" * 9)
    model.script(verdict(finding()))
    assert cli("review").code == 1


@pytest.mark.usefixtures("blocked")
def test_a_disputed_finding_stays_open_until_the_reviewer_rules(cli, model):
    assert "F1" in cli("dispute", "F7", "No.").err
    assert cli("dispute", "f1", "It is meant to subtract.").code == 0
    assert (cli("status").code, cli("verify").code) == (1, 1)

    model.script(verdict(F1="open"), verdict(F1="withdrawn"))
    assert (cli("review").code, cli("review").code, len(model.requests)) == (1, 1, 2)
    assert "It is meant to subtract." in model.requests[1].prompt
    cli("dispute", "F1", "See the task.")
    assert (cli("review").code, cli("verify").code) == (0, 0)


@pytest.mark.usefixtures("blocked")
def test_only_a_person_waives_and_the_waiver_lapses_when_its_code_changes(cli, model, repo):
    waive = ("waive", "F1", "--reason", "On purpose.")
    assert cli(*waive, input=b"y\n").code == 2
    cli.at_terminal(*waive, typing="n\n")
    assert cli("verify").code == 1
    assert cli.at_terminal(*waive, typing="y\n").code == 0
    assert (cli("review").code, cli("verify").code, len(model.requests)) == (0, 0, 1)

    model.script(verdict(finding()), verdict())
    repo.write("app.py", BUGGY + "\n" * 9 + "far_away = 1\n")
    assert [each["state"] for each in cli("review", "--json").json["findings"]] == ["waived"]
    repo.write("app.py", BUGGY.replace("(a, b)", "(b, a)"))
    result = cli("review", "--json").json
    assert (result["status"], result["findings"][0]["state"]) == ("changes_requested", "open")


def test_only_a_person_extends_a_limit(cli, model, repo, monkeypatch):
    monkeypatch.setenv("FOUREYES_MAX_ROUNDS", "1")
    repo.write("app.py", BUGGY)
    model.script(verdict(finding()), verdict(F1="fixed"))
    assert cli("review").code == 4
    repo.write("app.py", FIXED)
    assert (cli("resume", "--yes", input=b"y\n").code, len(model.requests)) == (4, 1)
    assert cli.at_terminal("resume", typing="y\n").code == 0


def test_questions_are_stored_and_answered_by_a_later_process(cli, model):
    model.script(plan(questions=["Which base?"]), plan("Adds in base ten."))
    asked = cli("plan", "Make it add")
    assert (asked.code, "Which base?" in asked.out, cli("status").code) == (4, True, 4)
    done = cli("answer", "--json", input="\ufeffTen, 十.\r\n".encode())
    assert (done.code, done.json["status"]) == (0, "planned")
    assert all(text in model.requests[1].prompt for text in ("Make it add", "Q: Which base?\nA: Ten, 十.\n"))
    assert cli("answer", "again").code == 2


def test_questions_are_asked_at_a_terminal(cli, model):
    model.script(plan(questions=["Which base?", "Floats too?"]), plan("Adds."))
    assert cli.at_terminal("plan", "Make it add", typing="Ten\nNo\n").code == 0
    assert "A: 1. Ten\n2. No" in model.requests[1].prompt


@pytest.mark.parametrize("way", ["file", "stdin"])
def test_a_plan_written_elsewhere_is_critiqued_and_adopted(cli, model, repo, tmp_path, way):
    (tmp_path / "plan.md").write_bytes(content := "\ufeff# 计划\r\nSwap the operands.\r\n".encode())
    model.script(plan("Swaps.", critique=["It has no test."]), verdict(R1="met"))
    done = cli("plan", "--from", "-", input=content) if way == "stdin" else cli("plan", "--from", tmp_path / "plan.md")
    assert (done.code, "It has no test." in done.out) == (0, True)
    repo.write("app.py", FIXED)
    assert cli("review").code == 0
    assert all(">\n# 计划\nSwap the operands.\n<" in request.prompt for request in model.requests)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \r\n", "empty"),
        ("plan".encode("utf-16"), "UTF-8"),
        ("plan".encode("utf-16-le"), "UTF-8"),
        (b"x" * 100_001, "100 KB"),
    ],
    ids=["blank", "utf-16", "utf-16 without a mark", "too long"],
)
def test_a_plan_that_can_not_be_used_is_refused(cli, content, message):
    done = cli("plan", "--from", "-", input=content)
    assert (done.code, message in done.err) == (2, True)


@pytest.mark.usefixtures("blocked")
def test_commands_without_an_id_mean_the_workflow_that_was_last_asked_for(cli, model):
    model.script(verdict())
    assert (cli("review", "--commit", "HEAD").code, cli("status").code) == (0, 0)
    assert (cli("review").code, cli("status").code, cli("dispute", "F1", "No.").code) == (1, 1, 0)


@pytest.mark.usefixtures("blocked")
def test_a_path_with_no_changes_says_nothing_of_the_rest(cli, repo):
    repo.write("README.md", "Words.\n")
    repo.git("add", "README.md")
    repo.git("commit", "-qm", "words")
    cli("review", "--base", "HEAD", "README.md")
    assert cli("review", "README.md", "--json").json["status"] == "no_changes"
    assert cli("status").code != 0


def test_a_person_can_accept_a_file_that_can_not_be_read_until_it_changes(cli, model, repo):
    repo.write("logo.png", bytes(range(256)))
    model.default = verdict()
    assert (cli("review").code, cli("waive", "logo.png", "--reason", "Ours.").code) == (4, 2)
    assert cli.at_terminal("waive", "logo.png", "--reason", "Ours.", typing="y\n").code == 0
    assert (cli("review").code, cli("verify").code) == (0, 0)
    repo.write("logo.png", bytes(range(255)))
    assert cli("review").code == 4


def test_an_agents_shell_can_not_shed_an_unmet_requirement_but_a_person_can(cli, model, repo):
    model.script(plan("It adds floats."), verdict(R1="unmet"), verdict())
    cli("plan", "Fix add")
    repo.write("app.py", FIXED)
    id = cli("review", "--json").json["workflow"]

    for command in (["cancel"], ["cancel", id], ["review", "--new"], ["plan", "Change nothing"]):
        refused = cli(*command, env={"DSH_SESSION_ID": "agent"})
        assert (refused.code, "R1" in refused.err) == (2, True), refused
    assert cli("verify").code == 1

    assert cli("cancel", id).code == 0
    assert cli("review", env={"DSH_SESSION_ID": "agent"}).code == 0
