"""A Reviewer that looks around with the usual commands comes across no credential."""

import os

import pytest
from support.answers import BUGGY

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs links and a POSIX shell")

TOKEN = "tok_9fQ2mZx7Lw41"
DOTENV = f"PORT=3000\nAPI_TOKEN={TOKEN}\n"


@pytest.fixture(autouse=True)
def change(repo, home):
    repo.write("app.py", BUGGY)
    yield
    assert not [file for file in home.rglob("*") if file.is_file() and TOKEN.encode() in file.read_bytes()]


async def test_an_untracked_credential_is_withheld_and_stays_so_when_renamed(repo, review, tmp_path):
    dotenv = repo.write(".env.local", DOTENV)
    (outside := tmp_path / "outside").write_text(TOKEN[::-1])
    (repo.path / "link").symlink_to(outside)
    first = await review(commands=["grep -r . ."])
    assert first.files == {".env.local": "withheld", "app.py": "sent", "link": "sent"}
    dotenv.rename(repo.path / "notes.txt")
    second = await review(commands=["cat notes.txt app.py"])
    assert second.files == {"notes.txt": "withheld", "app.py": "sent", "link": "sent"}
    assert "a - b" in second.outputs[0]
    for secret in (TOKEN, TOKEN[::-1]):
        assert secret not in first.everything + second.everything


@pytest.mark.parametrize("committed", [False, True])
async def test_git_does_not_show_a_credential_that_the_change_added(repo, review, committed):
    repo.git("switch", "-qc", "feature")
    repo.write(".env", DOTENV)
    repo.git("add", "-A")
    if committed:
        repo.commit()
    seen = await review(commands=["git diff --cached main; git show; git show :.env; git diff main -- app.py"])
    assert seen.files == {".env": "withheld", "app.py": "sent"}
    assert "+    return a - b" in seen.outputs[0]
    assert TOKEN not in seen.everything


async def test_a_temporary_checkout_has_no_credential_and_no_way_to_the_original(repo, review):
    dotenv = repo.write(".env", DOTENV)
    repo.git("add", "-A")
    repo.write("app.py", "later()\n")
    seen = await review(staged=True, commands=[f"cat .env {dotenv} app.py; git -C {repo.path} show :.env"])
    assert seen.files == {".env": "withheld", "app.py": "sent"}
    assert "a - b" in seen.outputs[0]
    assert TOKEN not in seen.everything


async def test_a_password_in_a_remotes_url_is_not_shown(repo, review):
    repo.git("remote", "add", "origin", f"https://me:{TOKEN}@example.invalid/a.git")
    seen = await review(commands=["git remote -v; cat .git/config app.py"])
    assert "a - b" in seen.outputs[0]
    assert TOKEN not in seen.everything


async def test_a_bare_git_diff_works_beside_a_tracked_file_of_plain_settings(repo, review):
    repo.write(".npmrc", "save-exact=true\n")
    repo.git("add", ".npmrc")
    repo.git("commit", "-qm", "Pin versions")
    assert "+    return a - b" in (await review(commands=["git diff"])).outputs[0]
