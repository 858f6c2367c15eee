"""Setting up a read-only thread, and checking it."""

import os
import sys

import pytest
from support.codex import each_opening, output_of, trusting

from foureyes.codex import Codex, NotReadOnly, ProcessExited
from foureyes.codex.readonly import can_read, check_readonly, readonly_params
from foureyes.testing import Shell


async def test_the_users_configuration_is_unchanged(codex, codex_home, repo):
    before = (codex_home / "config.toml").read_bytes()
    async for thread in each_opening(codex, repo.path):
        await thread.run("Go on.")
    await codex.stop()
    assert (codex_home / "config.toml").read_bytes() == before


async def test_codex_knows_every_switch(codex, real_codex, repo):
    # Codex otherwise ignores a key that it doesn't know, so a renamed switch would stop working in silence.
    strict = [*real_codex, "--strict-config"]
    config = (await readonly_params(codex.request, repo.path))["config"]
    async with Codex(strict, config=config) as accepting:
        await accepting.start()
    async with Codex(strict, config={**config, "features.no_such": False}) as refusing:
        with pytest.raises(ProcessExited, match="no_such"):
            await refusing.start()


async def test_a_request_is_under_a_third_of_the_size_of_codexs_own(codex, model, repo, shape):
    await (await codex.start_thread(repo.path, model=shape)).run("Hello.")
    await (await codex.start_thread(repo.path, model=shape, writable=True)).run("Hello.")
    ours, usual = model.requests
    assert ours.size < usual.size / 3


async def test_a_reply_that_shows_anything_but_our_profile_is_refused(codex, repo):
    params = await readonly_params(codex.request, repo.path) | {"ephemeral": True}
    good = await codex.request("thread/start", params)
    check_readonly(good)
    for reply, reason in [
        (await codex.request("thread/start", params | {"sandbox": "read-only"}), "permission profile"),
        (await codex.request("thread/start", params | {"approvalPolicy": "on-request"}), "approval policy"),
        (good | {"sandbox": {"type": "workspaceWrite", "networkAccess": False}}, "its sandbox"),
        (good | {"sandbox": {"type": "readOnly", "networkAccess": True}}, "network access"),
        ({}, "permission profile"),
    ]:
        with pytest.raises(NotReadOnly, match=reason):
            check_readonly(reply)


async def test_broken_workspace_settings_that_would_hide_its_skills_are_refused(codex, model, codex_home, repo):
    model.configure(codex_home, extra=trusting(repo.path))
    repo.write(".codex/config.toml", "broken = [")
    with pytest.raises(NotReadOnly, match=r"config\.toml"):
        await codex.start_thread(repo.path)


async def test_a_broken_skill_is_no_obstacle(codex, repo):
    repo.write(".agents/skills/broken/SKILL.md", "No front matter.")
    assert await (await codex.start_thread(repo.path)).run("Hello.") == "ok"


async def test_the_probe_reads_the_workspace_with_no_model_call(codex, model, repo):
    assert await can_read(codex.request, repo.path)
    assert model.requests == []


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux uses bubblewrap.")
async def test_where_the_sandbox_cannot_start_the_probe_says_so_and_no_command_runs(
    codex, model, repo, tmp_path, monkeypatch
):
    # Bubblewrap as it behaves in a container that allows no user namespaces.
    bwrap = tmp_path / "bin/bwrap"
    bwrap.parent.mkdir()
    bwrap.write_text('#!/bin/sh\n[ "$1" = --help ] && exec echo --argv0 --perms --as-pid-1 --ro-bind-fd\nexit 1\n')
    bwrap.chmod(0o755)
    monkeypatch.setenv("PATH", str(bwrap.parent), prepend=os.pathsep)
    assert not await can_read(codex.request, repo.path)
    await output_of(Shell("touch written"), model, await codex.start_thread(repo.path))
    assert not (repo.path / "written").exists()
