import os

import pytest

from foureyes.domain.errors import FoureyesError
from foureyes.workspace import Workspace, limits


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_git_that_waits_for_ever_is_ended(repo, tmp_path, monkeypatch):
    workspace = Workspace.open(repo.path, tmp_path / "state")
    os.mkfifo(repo.path / ".gitignore")
    monkeypatch.setattr(limits, "GIT_SECONDS", 0.5)
    with pytest.raises(FoureyesError, match="did not finish"):
        workspace.snapshot()


@pytest.fixture
def stuck_filter(repo, tmp_path):
    """A clean filter that never ends. It holds this pipe open, so reading the pipe ends only when it is gone."""
    if not hasattr(os, "mkfifo"):
        pytest.skip("needs named pipes")
    repo.write(".gitattributes", "*.dat filter=stuck\n")
    repo.commit()
    os.mkfifo(pipe := tmp_path / "pipe")
    repo.git("config", "filter.stuck.clean", f"exec 3>'{pipe}'; sleep 300; cat")
    repo.write("a.dat", "1\n")
    return pipe


def test_the_deadline_ends_a_filter_too(ws, stuck_filter, monkeypatch):
    monkeypatch.setattr(limits, "GIT_SECONDS", 0.5)
    with pytest.raises(FoureyesError, match="did not finish"):
        ws.snapshot()


def test_sigterm_ends_git_and_its_filter(cli, stuck_filter):
    review = cli.start("review")
    with stuck_filter.open() as pipe:
        review.terminate()
        assert pipe.read() == ""
    assert cli.finish(review).code == 3
