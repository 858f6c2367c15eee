"""What a read-only thread can read, on the real Codex."""

import sys

import pytest
from support.codex import each_opening, output_of

from foureyes.codex.denied import MAX_PATHS
from foureyes.testing import Shell

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The commands are for a POSIX shell.")

SECRET = "hunter2"
CODE = "return a + b"
READ_ALL = Shell("grep -Rhs '' --exclude-dir=.git .")


async def assert_reads_only_the_code(step, model, thread):
    shown = await output_of(step, model, thread)
    assert CODE in shown
    assert SECRET not in shown


async def test_denied_files_are_unreadable_whatever_their_names(codex, model, repo, shape):
    names = [".env", "[id]/.env", "a*b?.pem", "{a,b}.key", "back\\slash", "ключ 1%41", "odd/a\nb.pem", "[keys]/a/b"]
    for name in names:
        repo.write(name, SECRET)
    async for thread in each_opening(codex, repo.path, model=shape, deny=[*names[:-1], "[keys]", "missing/.env"]):
        await assert_reads_only_the_code(READ_ALL, model, thread)

    control = await codex.start_thread(repo.path, model=shape)
    assert (await output_of(READ_ALL, model, control)).count(SECRET) == len(names)


async def test_codexs_login_and_the_users_keys_are_always_unreadable(codex, model, repo, home, codex_home):
    # An API key, since Codex would take any other content for a ChatGPT login and call home.
    (codex_home / "auth.json").write_text(f'{{"OPENAI_API_KEY": "{SECRET}"}}')
    (home / ".ssh").mkdir()
    (home / ".ssh/id_ed25519").write_text(SECRET)
    (home / "notes").write_text(CODE)
    step = Shell(f"cat {codex_home}/auth.json ~/.ssh/id_ed25519 ~/notes")
    await assert_reads_only_the_code(step, model, await codex.start_thread(repo.path))

    control = await codex.start_thread(repo.path, writable=True)
    assert (await output_of(step, model, control)).count(SECRET) == 2


async def test_links_neither_expose_a_denied_file_nor_break_commands(codex, model, repo, tmp_path):
    (tmp_path / "vault").mkdir()
    (tmp_path / "vault/key").write_text(SECRET)
    (repo.path / "keys").symlink_to(tmp_path / "vault")
    (repo.path / "innocent.txt").symlink_to(repo.write(".env", SECRET))
    await assert_reads_only_the_code(READ_ALL, model, await codex.start_thread(repo.path, deny=["keys", ".env"]))


async def test_a_workspace_inside_a_denied_folder_is_readable_and_the_rest_is_not(codex, model, repo, tmp_path):
    (tmp_path / "store.db").write_text(SECRET)
    thread = await codex.start_thread(repo.path, deny=[tmp_path])
    await assert_reads_only_the_code(Shell("cat app.py ../store.db"), model, thread)


async def test_git_works_on_named_paths_beside_a_denied_tracked_file(codex, model, repo):
    repo.write(".env", "old")
    repo.commit()
    repo.write(".env", SECRET)
    repo.write("app.py", "")
    thread = await codex.start_thread(repo.path, deny=[".env"])
    await assert_reads_only_the_code(Shell("git diff -- .env; git diff -- app.py"), model, thread)


async def test_thousands_of_denied_files_stay_denied_and_commands_still_run(codex, model, repo):
    deny = [repo.write(f"vendor/{n % (MAX_PATHS - 10)}/{n}.pem", SECRET) for n in range(2000)]
    await assert_reads_only_the_code(READ_ALL, model, await codex.start_thread(repo.path, deny=deny))
