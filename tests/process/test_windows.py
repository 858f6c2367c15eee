import json
import os
import sys
import tomllib

import pytest
from support.processes import running
from support.programs import PYTHON, program, read_pids

from foureyes.codex.program import app_server_argv, app_server_command
from foureyes.process import spawn
from foureyes.process.commandline import command_line, find_program

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


@pytest.fixture
def launcher(tmp_path):
    """Installs a .cmd launcher like npm's, and returns the environment in which it is found as `tool`."""

    def install(code):
        folder = tmp_path / "Program Files (x86) & more"
        folder.mkdir()
        (folder / "tool.py").write_text(program(code)[-1])
        (folder / "tool.cmd").write_text(f'@"{PYTHON}" -I -S "%~dp0tool.py" %*\n')
        return dict(os.environ, PATH=str(folder))

    return install


@windows_only
async def test_a_cmd_launcher_passes_arguments_on_as_text(launcher, tmp_path):
    arguments = ["plain", "", "two words", 'key="a b"', "C:\\dir name\\", 'a\\"b', "!PATH!", "汉字"]
    arguments += ["a&echo>injected", '"&echo>injected&"', "a|b", "^(x)<y"]
    env = launcher("import json; say(json.dumps(sys.argv[1:]))")
    async with spawn(["tool", *arguments], env=env, cwd=tmp_path) as child:
        assert json.loads(await child.stdout.read()) == arguments
    assert not (tmp_path / "injected").exists()


@windows_only
async def test_codexs_settings_pass_through_a_cmd_launcher(launcher):
    config = {"text": '100% of %PATH%\n"&|<>^!', "folder": "C:\\a b\\", "table": {"a.b": ["c d", 1]}}
    env = launcher("import json; say(json.dumps(sys.argv[1:]))")
    command = app_server_command(app_server_argv(["tool"], config), env)
    async with spawn(command.argv, cwd=command.cwd, env=command.env) as child:
        arguments = json.loads(await child.stdout.read())
    assert arguments == command.argv[1:]
    assert tomllib.loads("\n".join(arguments[2::2])).items() >= config.items()


@windows_only
async def test_stopping_a_cmd_launcher_ends_its_backend(launcher):
    async with spawn(["tool"], env=launcher("say(os.getpid(), descendant()); linger()"), grace=0) as child:
        pids = await read_pids(child)
        assert (await child.stop()).grade == "proven"
    assert not any(map(running, pids))


@windows_only
async def test_a_detached_orphan_is_still_in_the_job():
    code = "say(descendant(creationflags=subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP))"
    async with spawn(program(code)) as child:
        [orphan] = await read_pids(child)
        assert [member.pid for member in (await child.stop()).killed] == [orphan]
    assert not running(orphan)


@pytest.mark.parametrize("argument", ["a\necho b", "a\rb", "%PATH%"])
def test_what_cmd_would_act_on_even_within_quotes_is_refused(argument):
    with pytest.raises(ValueError, match="a % or a line break"):
        command_line("C:\\tool.CMD", [argument], "C:\\Windows")


def test_a_program_in_the_current_folder_is_found_only_by_its_path(tmp_path, monkeypatch):
    (tmp_path / "tool.cmd").write_text("")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FileNotFoundError):
        find_program("tool", str(tmp_path), os.pathsep.join(["", "."]))
    assert find_program("./tool", str(tmp_path), "") == str(tmp_path / "tool.cmd")
