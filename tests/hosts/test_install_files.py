"""What `install` and `uninstall` do to the user's files."""

import json
import os
import subprocess
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foureyes.domain.errors import FoureyesError, UsageError
from foureyes.hosts.install import HOSTS, install, installed, json_text, next_steps, uninstall

SECRET = "sk-do-not-show"

LIVED_IN = {
    "claude": {
        ".claude.json": f'{{"key":"{SECRET}","cost":1.50,"name":"\\u674e 雷","mcpServers":{{"db":{{}}}}}}\n',
        ".claude/settings.json": (
            '{\n\t"hooks": {\n\t\t"Stop": [\n\t\t\t{"hooks": [{"command": "say done"}]}\n\t\t]\n\t},\n\n'
            f'\t"permissions": {{ "allow": ["Bash(ls)", "Read"] }},\n\t"env": {{"TOKEN": "{SECRET}"}}\n}}\n'
        ),
    },
    "codex": {
        ".codex/config.toml": (
            f'# 我的设置\nmodel   = "x"  # fast\n\n[mcp_servers.db]\ncommand = "db"\n\n# Keys\n[keys]\na = "{SECRET}"\n'
        ),
        ".codex/hooks.json": f'{{\n  "hooks": {{\n    "Stop": [{{"hooks": [{{"command": "{SECRET}"}}]}}]\n  }}\n}}\n',
    },
    "dsh": {
        ".dsh/cordis.patch.yml": (
            f"# 我的设置\n- id: llm   # mine\n  config:\n    url: !!js process.env.URL\n    key: '{SECRET}'\n"
        ),
    },
}
SAVED_AS = {
    "plain": lambda text: text,
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "mixed newlines": lambda text: text.replace("\n", "\r\n", 1),
    "no last newline": lambda text: text.rstrip("\n"),
}
MAIN_FILE = {"claude": ".claude/settings.json", "codex": ".codex/config.toml", "dsh": ".dsh/cordis.patch.yml"}

every_host = pytest.mark.parametrize("host", HOSTS)


def save(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)


def contents(*folders):
    return {path: path.is_file() and path.read_bytes() for folder in folders for path in folder.rglob("*")}


@every_host
@pytest.mark.parametrize("scope", ["user", "project"])
def test_install_is_idempotent_and_uninstall_leaves_no_trace(host, scope, home, tmp_path):
    project = tmp_path if scope == "project" else None
    assert installed(host, project) is None

    edits = install(host, project)

    assert {edit.path for edit in edits} == {path for path, content in contents(home, tmp_path).items() if content}
    route = installed(host, project)
    assert route.mcp[1:] == ["-P", "-m", "foureyes", "mcp"]
    assert route.hooks["stop"] == [*route.mcp[:-1], "hook", "stop", "--host", host]
    assert ("inbox" in route.hooks) == (host != "codex")
    assert installed(host, None if project else tmp_path) is None
    assert install(host, project) == []
    assert next_steps(host, project)

    assert len(uninstall(host, project)) == len(edits)
    assert contents(home, tmp_path) == {}
    assert uninstall(host, project) == []


@every_host
@pytest.mark.parametrize("style", SAVED_AS)
def test_the_users_text_survives_byte_for_byte_and_is_never_shown(host, style, home):
    save(home, {name: SAVED_AS[style](text) for name, text in LIVED_IN[host].items()})
    before = contents(home)

    edits = install(host)

    assert installed(host).mcp
    assert install(host) == []
    for name in LIVED_IN[host]:
        now = (home / name).read_bytes()
        remaining = iter(now)
        assert all(byte in remaining for byte in before[home / name])
        if style == "bom and crlf":
            assert now.count(b"\n") == now.count(b"\r\n")
    edits += uninstall(host)
    assert contents(home) == before
    assert all("foureyes" in edit.diff.partition("@@")[2] and SECRET not in edit.diff for edit in edits)


@pytest.mark.parametrize(
    ("host", "text"),
    [
        ("dsh", "# Your patch layer\n[]\n"),
        ("dsh", "# Nothing yet\n"),
        ("dsh", "---\n  - id: a\n    disabled: true\n\n\n"),
        ("codex", "#:schema https://example.com/config.json\n"),
        ("codex", "mcp_optional_startup_grace_ms = 0\n"),
        ("codex", 'mcp_servers = {db = {command = "db"}}\n'),
        ("codex", 'mcp_servers.db.command = "db"\n[tui]\nx = 1\n\n\n'),
    ],
)
def test_other_ways_to_write_a_file_are_restored_too(host, text, home):
    save(home, {MAIN_FILE[host]: text})
    install(host)
    assert installed(host).mcp
    assert install(host) == []
    uninstall(host)
    assert (home / MAIN_FILE[host]).read_text() == text


@pytest.mark.parametrize(("host", "later"), [("codex", "\n# Mine\n[tui]\nx = 1\n"), ("dsh", "# Mine\n- id: later\n")])
def test_what_the_user_adds_later_stays(host, later, home):
    save(home, LIVED_IN[host])
    install(host)
    file = home / MAIN_FILE[host]
    file.write_bytes(file.read_bytes() + later.encode())
    assert install(host) == []
    uninstall(host)
    assert file.read_bytes().decode() == LIVED_IN[host][MAIN_FILE[host]] + later


def test_a_hook_of_the_users_beside_ours_stays(home):
    install("claude")
    file, theirs = home / MAIN_FILE["claude"], {"type": "command", "command": "say done"}
    settings = json.loads(file.read_text())
    settings["hooks"]["Stop"][0]["hooks"].append(theirs)
    file.write_text(json.dumps(settings))
    assert install("claude") == []
    uninstall("claude")
    assert json.loads(file.read_text()) == {"hooks": {"Stop": [{"hooks": [theirs]}]}}


@every_host
def test_installing_from_another_python_replaces_the_commands(host, home, monkeypatch):
    install(host)
    moved = '/opt/李\'s new "env" 🐍/python'
    monkeypatch.setattr(sys, "executable", moved)
    install(host)
    route = installed(host)
    assert {argv[0] for argv in (route.mcp, *route.hooks.values())} == {moved}
    uninstall(host)
    assert contents(home) == {}


def test_the_users_additions_to_our_server_outlast_an_update_unseen(home, monkeypatch):
    install("codex")
    file = home / MAIN_FILE["codex"]
    file.write_text(file.read_text() + f'env = {{KEY = "{SECRET}"}}\n')
    monkeypatch.setattr(sys, "executable", "/new/python")
    assert SECRET not in "".join(edit.diff for edit in install("codex"))
    assert tomllib.loads(file.read_text())["mcp_servers"]["foureyes"]["env"] == {"KEY": SECRET}


@every_host
def test_off_keeps_the_tools_and_drops_the_gate(host):
    install(host, when="always")
    diff = "".join(edit.diff for edit in install(host, when="off"))
    assert "+Codex plans and reviews, read-only. You write the code. Use it only when the user asks" in diff
    assert installed(host).mcp
    assert "stop" not in installed(host).hooks


def test_dsh_keeps_serving_the_other_installs(home, tmp_path):
    install("dsh")
    install("dsh", tmp_path)
    uninstall("dsh")
    assert installed("dsh") is None
    assert installed("dsh", tmp_path).hooks


@every_host
def test_a_dry_run_shows_the_same_edits_and_makes_none(host, home):
    planned = install(host, dry_run=True)
    assert contents(home) == {}
    assert planned == install(host)
    before = contents(home)
    assert uninstall(host, dry_run=True)
    assert contents(home) == before


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        ("claude", ".claude/settings.json", f'{{"key": "{SECRET}",}}'),
        ("claude", ".claude/settings.json", "[]"),
        ("claude", ".claude/settings.json", '{"hooks": {"Stop": "say done"}}'),
        ("claude", ".claude.json", "{}".encode("utf-16")),
        ("claude", ".claude/skills/foureyes/SKILL.md", "My own skill"),
        ("codex", ".codex/config.toml", f'key = "{SECRET}'),
        ("codex", ".codex/config.toml", "mcp_servers = 1"),
        ("codex", ".codex/hooks.json", "{"),
        ("dsh", ".dsh/cordis.patch.yml", f"- key: [{SECRET}"),
        ("dsh", ".dsh/cordis.patch.yml", "key: value"),
        ("dsh", ".dsh/cordis.patch.yml", "[{id: a}]"),
        ("dsh", ".dsh/cordis.patch.yml", "# foureyes: begin\n- id: a\n# foureyes: end\n"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_nothing_is_changed(host, name, text, home):
    save(home, {name: text})
    before = contents(home)
    with pytest.raises(UsageError, match="Nothing was changed") as error:
        install(host)
    assert str(home / name) in str(error.value)
    assert SECRET not in str(error.value)
    assert contents(home) == before


@pytest.mark.skipif(os.name == "nt", reason="POSIX modes")
def test_a_symlink_and_its_targets_mode_are_kept(home, tmp_path):
    target, link = tmp_path / "dotfile.json", home / ".claude.json"
    target.write_text("{}\n")
    target.chmod(0o640)
    link.symlink_to(target)
    install("claude")
    assert "foureyes" in target.read_text()
    uninstall("claude")
    assert (link.readlink(), target.read_text(), target.stat().st_mode & 0o777) == (target, "{}\n", 0o640)


def test_a_write_that_fails_leaves_the_file_whole(home, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    save(home, LIVED_IN["codex"])
    before = contents(home)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FoureyesError, match="No space left"):
        install("codex")
    assert contents(home) == before


def test_the_registered_command_cannot_import_from_the_repository(repo):
    repo.write("foureyes/__init__.py", "open('imported', 'w')")
    install("claude")
    subprocess.run([*installed("claude").mcp[:-1], "--help"], cwd=repo.path, capture_output=True)
    assert not (repo.path / "imported").exists()


def test_wrong_arguments_are_usage_errors(tmp_path):
    for arguments, complaint in [
        (("cursor",), "not a host"),
        (("claude", tmp_path / "missing"), "not a folder"),
        (("claude", None, "never"), "when to review"),
    ]:
        with pytest.raises(UsageError, match=complaint):
            install(*arguments)


words = st.text('a,:"\\{] \n李', max_size=4)
values = st.recursive(
    st.integers() | words, lambda inner: st.lists(inner) | st.dictionaries(words, inner), max_leaves=4
)


@given(
    st.dictionaries(words, values, min_size=1, max_size=4),
    st.sampled_from([None, 0, 2, "\t"]),
    st.sampled_from([(",", ":"), (", ", ": "), (" , ", " : ")]),
)
def test_adding_then_removing_a_key_restores_any_json(document, indent, separators):
    text = json.dumps({"outer": document}, indent=indent, separators=separators)
    added = json_text.edit(text, lambda data: data["outer"].update(ours={"args": [1]}))
    assert json.loads(added) == {"outer": document | {"ours": {"args": [1]}}}
    assert json_text.edit(added, lambda data: data["outer"].pop("ours")) == text
