import subprocess
import sys

import pytest
from codex_cli_bin import bundled_codex_path

from foureyes.codex import CodexNotFound, find_codex

NAME = "codex.cmd" if sys.platform == "win32" else "codex"


def install(folder):
    folder.mkdir(exist_ok=True)
    (folder / NAME).touch(0o755)
    return str(folder / NAME)


def test_the_setting_comes_first_then_the_path_then_the_embedded_codex(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert find_codex() == find_codex("") == [str(bundled_codex_path())]

    on_path, chosen = install(tmp_path / "bin"), install(tmp_path / "My Programs")

    assert find_codex() == [on_path]
    assert find_codex(chosen) == [chosen]
    assert find_codex(f'"{chosen}" --profile "a b"') == [chosen, "--profile", "a b"]
    assert find_codex("codex --strict") == [on_path, "--strict"]


def test_a_codex_in_the_working_directory_is_run_only_when_named(tmp_path, monkeypatch):
    planted = install(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", ".")

    assert find_codex() == [str(bundled_codex_path())]
    assert find_codex("./codex") == [planted]


def test_on_windows_the_cmd_launcher_is_chosen_over_the_shell_script_beside_it(tmp_path, monkeypatch):
    monkeypatch.setattr("foureyes.codex.locate.WINDOWS", True)
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in ("codex", "codex.cmd"):
        (tmp_path / name).touch(0o755)

    assert find_codex() == [str(tmp_path / "codex.cmd")]


@pytest.mark.parametrize("setting", ["no-such-codex", "/no/such/codex", '"unclosed', "/", "nul\0"])
def test_a_setting_that_names_no_program_is_an_error_and_not_a_fallback(setting):
    with pytest.raises(CodexNotFound, match="Correct the setting"):
        find_codex(setting)


def test_with_no_codex_at_all_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "codex_cli_bin", None)

    with pytest.raises(CodexNotFound, match="npm install"):
        find_codex()


def test_codex_can_be_found_and_launched_before_the_slow_imports():
    script = (
        "import sys; from foureyes.codex import find_codex, launch_codex;"
        "launched = launch_codex([sys.executable, '-c', '']);"
        "print(sorted({'asyncio', 'msgspec'} & set(sys.modules))); launched.discard()"
    )

    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
