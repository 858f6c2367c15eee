"""A store that an earlier release wrote opens whole."""

import sqlite3
from contextlib import closing
from pathlib import Path

from foureyes.store import Store


def test_a_store_of_format_1_has_its_plan_findings_usage_and_pass(cli, home):
    (state := home / "foureyes").mkdir()
    with closing(sqlite3.connect(state / "store.db")) as connection:
        connection.executescript(Path(__file__).with_name("format-1.sql").read_text(encoding="utf-8"))

    [row] = cli("list", "--all", "--json").json
    result = cli("status", row["workflow"], "--json").json
    assert (result["status"], result["round"], result["task"]) == ("passed", 2, "Fix add")
    assert [(each["text"], each["state"]) for each in result["plan"]["requirements"]] == [("It adds.", "met")]
    assert [(each["command"], each["exit_code"]) for each in result["checks"]] == [("git diff --check", 0)]
    stories = {each["id"]: [step["step"] for step in each["history"]] for each in result["findings"]}
    assert stories == {"F1": ["opened", "disputed", "fixed"], "F2": ["opened"]}
    assert "It is meant to subtract." in cli("report", row["workflow"], "--format", "html").out

    with closing(Store(state)) as store:
        [start] = store.verdicts.starts("/project/.git", result["tree"], "medium")
        assert start.commit == result["base"]
        assert store.database.query("SELECT sum(turns), sum(input) FROM usage") == [(3, 300)]
