import pytest

from foureyes.workspace import Workspace


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def ws(repo, state):
    return Workspace.open(repo.path, state)


@pytest.fixture
def changes(repo, state):
    """The default change of a folder, by path, as a fresh process would find it."""

    def changes(path=repo.path, **options):
        workspace = Workspace.open(path, state)
        found = workspace.diff(workspace.base().tree, workspace.snapshot(), **options)
        assert len({change.path for change in found}) == len(found)
        return {change.path: change for change in found}

    return changes
