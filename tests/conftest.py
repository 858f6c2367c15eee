import os
from unittest import mock

import pytest
from codex_cli_bin import bundled_codex_path
from hypothesis import settings

pytest_plugins = ["support.repos", "support.codex", "support.agents", "support.cli"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

INHERITED = ("PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "PYTHONPATH")


@pytest.fixture(autouse=True)
def home(tmp_path_factory):
    """A scratch HOME and a clean environment, so that no test can reach the user's settings or credentials."""
    home = tmp_path_factory.mktemp("home")
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ} | {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "LANG": "C.UTF-8",
        "CODEX_HOME": str(home / ".codex"),
        "FOUREYES_HOME": str(home / "foureyes"),
        "FOUREYES_CODEX": os.environ.get("FOUREYES_TEST_CODEX") or str(bundled_codex_path()),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_AUTHOR_NAME": "Test",
        "GIT_AUTHOR_EMAIL": "test@example.invalid",
        "GIT_COMMITTER_NAME": "Test",
        "GIT_COMMITTER_EMAIL": "test@example.invalid",
    }
    if "FOUREYES_TEST_CODEX" in os.environ:
        environment["FOUREYES_TEST_CODEX"] = os.environ["FOUREYES_TEST_CODEX"]
    with mock.patch.dict(os.environ, environment, clear=True):
        yield home
