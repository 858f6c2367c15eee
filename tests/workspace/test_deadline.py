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
