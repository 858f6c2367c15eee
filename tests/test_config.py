import re

import pytest

from foureyes import config
from foureyes.domain.errors import UsageError

CLEAN = 'instructions = """\n检查 всё\né"""\nmax_rounds = 3\nchecks = ["make test"]\n'


def settings_from(content):
    config.user_file().parent.mkdir(exist_ok=True)
    config.user_file().write_bytes(content.encode() if isinstance(content, str) else content)
    return config.load().settings


def test_the_environment_beats_the_repository_which_beats_the_user(monkeypatch):
    settings_from('model = "user"\neffort = "user"\nmax_rounds = 1')
    monkeypatch.setenv("FOUREYES_MAX_ROUNDS", "3")
    settings = config.load({"effort": "repository", "max_rounds": 2}).settings
    assert (settings.model, settings.effort, settings.max_rounds) == ("user", "repository", 3)


def test_the_repository_names_no_program_until_that_is_trusted(monkeypatch):
    monkeypatch.delenv("FOUREYES_CODEX")
    content = {"codex": "./x", "checks": ("./y",), "executor": "cmd:./z", "max_rounds": 2}
    assert config.load(content).settings == config.Settings(max_rounds=2)
    assert "(codex, checks, executor)" in config.load(content).notices[0]
    assert config.load(content, lambda _: True).settings.codex == "./x"


@pytest.mark.parametrize("saved", [CLEAN.replace("\n", "\r\n"), "\ufeff" + CLEAN, CLEAN.rstrip(), f"\n\n{CLEAN} \t\n"])
def test_a_file_as_people_save_it_gives_the_same_settings(saved):
    assert settings_from(saved) == settings_from(CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("max_round = 3", "unknown setting, `max_round`. Did you mean `max_rounds`?"),
        ("Block-On = 'low'", "Did you mean `block_on`?"),
        ("max_rounds = 0", "`max_rounds` in"),
        ("max_rounds = true", "can't be True"),
        ("turn_timeout = nan", "can't be nan"),
        ("block_on = 'severe'", "Expected critical, high, medium or low"),
        ("checks = 'pytest'", "Expected `array`"),
        (f"instructions = '{'x' * 100_001}'", "length <= 100000"),
        (f"checks = ['{'x' * 30_001}']", "length <= 30000"),
        ("model = “x”", "line 1"),
        ("x = " + "[" * 5000, "not valid TOML"),
        ("model = 'x'".encode("utf-16"), "Save it as UTF-8"),
        (b"#" * (config.MAX_FILE_BYTES + 1), "larger than 1 MB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_is_named_with_its_fault(content, message):
    with pytest.raises(UsageError, match=re.escape(message)) as raised:
        settings_from(content)
    assert "config.toml" in str(raised.value)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("FOUREYES_MAX_ROUND", "3", "Did you mean FOUREYES_MAX_ROUNDS"),
        ("FOUREYES_MAX_ROUNDS", "many", "can't be 'many'"),
    ],
)
def test_a_wrong_variable_is_named(monkeypatch, name, value, message):
    monkeypatch.setenv(name, value)
    with pytest.raises(UsageError, match=message):
        config.load()


def test_a_variable_that_is_not_utf8_is_still_text(monkeypatch):
    monkeypatch.setenv("FOUREYES_INSTRUCTIONS", "caf\udce9")
    assert config.load().settings.instructions == "caf?"
