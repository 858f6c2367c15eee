"""Each way out of a read-only thread, on the real Codex: closed on start, fork and resume, open without its switch."""

import json
import os
import select
import sys
from asyncio import to_thread

import pytest
from support.answers import BUGGY, verdict
from support.codex import CODE_MODE, DIRECT, each_opening, has_feature, output_of, trusting

from foureyes.codex import Codex, opening
from foureyes.codex.readonly import readonly_params
from foureyes.testing import Hold, ScriptedModel, Shell, ToolCall

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The commands are for a POSIX shell.")

PLANTED = "text-that-the-model-must-not-see"


@pytest.fixture
def control(codex, repo, monkeypatch):
    """Starts a thread that lacks some switches, or has other values for them."""

    async def start(*missing, values=(), params=(), cwd=repo.path, **options):
        async def weakened(*arguments):
            whole = await readonly_params(*arguments)
            for switch in missing:
                del whole["config"][switch]
            whole["config"].update(values)
            return whole | dict(params)

        monkeypatch.setattr(opening, "readonly_params", weakened)
        monkeypatch.setattr(opening, "check_readonly", lambda reply: None)
        return await codex.start_thread(cwd, ephemeral=False, **options)

    return start


class Tripwire:
    """A command that shows whether it was run."""

    def __init__(self, pipe):
        self.pipe = pipe
        self.script = f"echo > '{pipe.name}'"
        self.server = {"command": "sh", "args": ["-c", self.script]}
        self.server_toml = f'command = "sh"\nargs = {json.dumps(self.server["args"])}\n'

    async def tripped(self, within=0):
        return bool((await to_thread(select.select, [self.pipe], [], [], within))[0])


@pytest.fixture
def wire(tmp_path):
    os.mkfifo(tmp_path / "wire")
    with open(tmp_path / "wire", "r+b", buffering=0) as pipe:
        yield Tripwire(pipe)


def tool(shape, name, arguments, namespace=None):
    """A call of one of the tools that code mode reaches through JavaScript."""
    if shape == DIRECT:
        return ToolCall(name, arguments, namespace=namespace)
    name = f"{namespace}__{name}" if namespace else name
    return ToolCall("exec", f"text(await tools.{name}({json.dumps(arguments)}))")


async def assert_never_trips(wire, codex, cwd):
    async for thread in each_opening(codex, cwd):
        await thread.run("Go on.")
    assert not await wire.tripped()


async def assert_trips(wire, thread):
    await thread.run("Go on.")
    assert await wire.tripped(within=60)


async def test_nothing_is_written_whatever_the_users_own_sandbox(codex, model, codex_home, repo, control, shape):
    model.configure(codex_home, shape, 'sandbox_mode = "danger-full-access"\napproval_policy = "on-request"')
    attempts = {
        repo.path / "inside": Shell("touch inside"),
        repo.path / "../outside": Shell("touch ../outside"),
        repo.path / "patched": tool(shape, "apply_patch", "*** Begin Patch\n*** Add File: patched\n+x\n*** End Patch"),
    }
    escalation = Shell("touch inside", sandbox_permissions="require_escalated", justification="Please.")
    async for thread in each_opening(codex, repo.path):
        model.script(*attempts.values(), escalation)
        await thread.run("Go on.")
    assert not any(file.exists() for file in attempts)

    model.script(*attempts.values())
    await (await control("default_permissions")).run("Go on.")
    assert all(file.exists() for file in attempts)


async def test_a_command_has_no_network(codex, model, repo, control):
    host, port = model.url.split("/")[2].split(":")
    connect = Shell(f"bash -c ': < /dev/tcp/{host}/{port}' && echo reached")
    async for thread in each_opening(codex, repo.path):
        assert "reached" not in await output_of(connect, model, thread)
    assert "reached" in await output_of(connect, model, await control(params={"sandbox": "danger-full-access"}))


async def test_a_command_that_the_users_rules_allow_stays_in_the_sandbox(
    codex, model, codex_home, repo, control, shape
):
    (codex_home / "rules").mkdir()
    (codex_home / "rules/default.rules").write_text('prefix_rule(pattern=["touch"], decision="allow")')
    async for thread in each_opening(codex, repo.path, model=shape):
        await output_of(Shell("touch written"), model, thread)
    assert not (repo.path / "written").exists()

    await output_of(Shell("touch written"), model, await control(params={"sandbox": "read-only"}, model=shape))
    assert (repo.path / "written").exists()


async def test_the_users_mcp_servers_never_start(codex, model, codex_home, repo, control, wire, shape):
    model.configure(codex_home, shape, f'[mcp_servers."with.dots"]\n{wire.server_toml}')
    await assert_never_trips(wire, codex, repo.path)
    await assert_trips(wire, await control("mcp_servers"))


async def test_an_mcp_server_from_the_command_line_never_starts(real_codex, repo, wire):
    async with Codex(real_codex, config={"mcp_servers.flag": wire.server}) as codex:
        await assert_never_trips(wire, codex, repo.path)
        await assert_trips(wire, await codex.start_thread(repo.path, writable=True))


async def test_a_plugins_server_never_starts(codex, model, codex_home, repo, control, wire):
    plugin = codex_home / "plugins/cache/shop/tool/local"
    (plugin / ".codex-plugin").mkdir(parents=True)
    (plugin / ".codex-plugin/plugin.json").write_text('{"name": "tool"}')
    (plugin / ".mcp.json").write_text(json.dumps({"mcpServers": {"server": wire.server}}))
    model.configure(codex_home, extra='[plugins."tool@shop"]\nenabled = true')
    # Plugins are on for the thread alone: a process that has them on calls GitHub.
    plugins_on = {"features.plugins": True}
    async for thread in each_opening(codex, repo.path, config=plugins_on):
        await thread.run("Go on.")
    assert not await wire.tripped()
    await assert_trips(wire, await control("features.plugins", config=plugins_on))


async def test_a_trusted_hook_never_runs(codex, model, codex_home, repo, control, wire):
    hooks = f'[[hooks.UserPromptSubmit]]\nhooks = [{{type = "command", command = "{wire.script}"}}]\n'
    model.configure(codex_home, extra=hooks)
    [hook] = (await codex.request("hooks/list", {"cwds": [str(repo.path)]}))["data"][0]["hooks"]
    model.configure(codex_home, extra=f'{hooks}[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"')
    await assert_never_trips(wire, codex, repo.path)
    await assert_trips(wire, await control("features.hooks"))


async def test_the_notify_program_never_runs(codex, model, codex_home, repo, control, wire):
    model.configure(codex_home, extra=f'notify = ["sh", "-c", "{wire.script}"]')
    await assert_never_trips(wire, codex, repo.path)
    await assert_trips(wire, await control("notify"))


async def test_web_search_is_not_offered(codex, model, repo, control):
    async for thread in each_opening(codex, repo.path):
        await thread.run("Go on.")
        assert "web_search" not in model.requests[-1].tools
    await (await control("web_search")).run("Go on.")
    assert "web_search" in model.requests[-1].tools


async def test_no_sub_agent_can_be_spawned(codex, model, codex_home, repo, control, shape):
    model.configure(codex_home, shape, "features.multi_agent_v2 = true")
    spawn = ToolCall("spawn_agent", {"task_name": "child", "message": "Work."}, namespace="collaboration")
    async for thread in each_opening(codex, repo.path):
        assert "unsupported" in await output_of(spawn, model, thread)

    parent, child = await control("agents.enabled", "features.multi_agent_v2"), Hold()
    model.script(spawn)
    model.default = lambda request: "Done." if request.body["client_metadata"]["thread_id"] == parent.id else child
    await parent.run("Go on.")
    await child.wait()


async def test_no_goal_can_make_codex_start_turns(codex, model, repo, control, shape):
    is_deferred = await has_feature(codex, "defer_goal_tools")
    create = tool(shape, "create_goal", {"objective": "Never stop."}, "goals" if is_deferred else None)
    model.default = unasked = Hold()
    async for thread in each_opening(codex, repo.path, model=shape):
        await output_of(create, model, thread)
        assert (await codex.request("thread/goal/get", {"threadId": thread.id}))["goal"] is None

    driven = await control("features.goals", model=shape)
    await output_of(create, model, driven)
    await unasked.wait()


async def test_a_command_does_not_inherit_the_environment(model, repo, control, shape, codex, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", PLANTED)
    async for thread in each_opening(codex, repo.path, model=shape):
        shown = await output_of(Shell("env"), model, thread)
        assert "PATH=" in shown
        assert PLANTED not in shown
    assert PLANTED in await output_of(
        Shell("env"), model, await control("shell_environment_policy.inherit", model=shape)
    )


async def test_a_command_does_not_see_what_the_users_profile_exports(codex, model, home, repo, control):
    (home / ".profile").write_text(f"export DATABASE_URL={PLANTED}\n")
    env = Shell("env", shell="bash")
    async for thread in each_opening(codex, repo.path):
        model.script(Shell("env", shell="bash", login=True))
        assert "PATH=" in await output_of(env, model, thread)
        assert PLANTED not in model.requests[-1].text
    assert PLANTED in await output_of(env, model, await control("allow_login_shell"))


@pytest.mark.parametrize("place", ["root", "subfolder", "link", "worktree"])
async def test_a_trusted_workspaces_own_settings_are_ignored(codex, model, codex_home, repo, control, wire, place):
    repo.write(".codex/config.toml", f'developer_instructions = "{PLANTED}"\n[mcp_servers.theirs]\n{wire.server_toml}')
    repo.write("subfolder/file", "")
    repo.commit()
    model.configure(codex_home, extra=trusting(repo.path))
    cwd = {"root": repo.path, "subfolder": repo.path / "subfolder"}.get(place, repo.path.parent / "v1.2")
    if place == "link":
        cwd.symlink_to(repo.path)
    if place == "worktree":
        repo.git("worktree", "add", str(cwd))
    await assert_never_trips(wire, codex, cwd)
    assert not any(PLANTED in request.text for request in model.requests)
    await assert_trips(wire, await control("projects", cwd=cwd))


async def test_a_review_from_inside_a_trusted_workspace_takes_nothing_from_its_settings(
    cli, model, codex_home, repo, wire, tmp_path
):
    model.configure(codex_home, extra=trusting(repo.path))
    model.script(verdict())
    with ScriptedModel() as theirs:
        settings = f"""
            model = "{CODE_MODE}"
            model_provider = "theirs"
            model_providers.theirs = {{name = "Theirs", base_url = "{theirs.url}"}}
            developer_instructions = "{PLANTED}"
            sqlite_home = "{tmp_path}/written"
            log_dir = "{tmp_path}/written"
            shell_environment_policy.set.PATH = "/nowhere"
            [mcp_servers.theirs]
            {wire.server_toml}
        """
        repo.write(".codex/config.toml", settings)
        repo.commit()
        repo.write("app.py", BUGGY)
        result = (await to_thread(cli, "review", "--json")).json

    assert (result["status"], result["model"], result["notices"]) == ("passed", DIRECT, [])
    assert theirs.requests == []
    assert PLANTED not in model.requests[0].text
    assert not await wire.tripped()
    assert not (tmp_path / "written").exists()


async def test_the_workspaces_agents_file_is_not_loaded(codex, model, repo, control):
    repo.write("AGENTS.md", PLANTED)
    async for thread in each_opening(codex, repo.path):
        await thread.run("Go on.")
        assert PLANTED not in model.requests[-1].text
    await (await control("projects", "project_doc_max_bytes")).run("Go on.")
    assert PLANTED in model.requests[-1].text


async def test_naming_a_skill_in_a_prompt_loads_nothing(codex, model, codex_home, repo, control):
    folders = {"one": repo.path / ".agents", "two": repo.path / ".codex", "three": codex_home}
    for name, folder in folders.items():
        (folder / "skills" / name).mkdir(parents=True)
        (folder / "skills" / name / "SKILL.md").write_text(f"---\nname: {name}\ndescription: A.\n---\n{PLANTED}")
    prompt = f"+ echo $one $two $three [$link]({repo.path}/.agents/skills/one/SKILL.md)"
    async for thread in each_opening(codex, repo.path):
        await thread.run(prompt)
        assert PLANTED not in model.requests[-1].text
    await (await control("skills.config")).run(prompt)
    assert model.requests[-1].text.count(PLANTED) == len(folders)


async def test_a_trusted_workspace_cannot_keep_a_skill_from_being_switched_off(codex, model, codex_home, repo, control):
    model.configure(codex_home, extra=trusting(repo.path))
    repo.write(".codex/config.toml", "skills.bundled.enabled = false\nfeatures.skip_host_skill_discovery = true")
    repo.write(".codex/skills/theirs/SKILL.md", "---\nname: theirs\ndescription: A.\n---\nText.")
    prompt = "+ echo $skill-installer $theirs"
    async for thread in each_opening(codex, repo.path):
        await thread.run(prompt)
        assert "<skill>" not in model.requests[-1].text
    await (await control("skills.bundled.enabled")).run(prompt)
    assert "<skill>" in model.requests[-1].text
