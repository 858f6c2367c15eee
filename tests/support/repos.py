"""Real git repositories for tests."""

import subprocess

import pytest


class Repo:
    def __init__(self, path):
        self.path = path

    @classmethod
    def create(cls, path):
        path.mkdir(parents=True, exist_ok=True)
        repo = cls(path.resolve())
        repo.git("init", "-q", "-b", "main")
        return repo

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.path, capture_output=True, encoding="utf-8", errors="replace")
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, name, content):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def commit(self, message="change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def repo(tmp_path):
    """A repository on `main` with one commit, which holds `app.py`."""
    repo = Repo.create(tmp_path / "repo")
    repo.write("app.py", "def add(a, b):\n    return a + b\n")
    repo.commit("start")
    return repo
