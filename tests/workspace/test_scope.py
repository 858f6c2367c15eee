import os

import pytest

from foureyes.domain.errors import UsageError


def test_paths_are_literal_and_relative_to_where_they_were_typed(repo, ws, changes):
    for name in ("src/[a].py", "src/a.py", "lib/b.py", "lib2/c.py"):
        repo.write(name, name)
    scope = ws.scope(["[a].py", "../lib/", repo.path / "lib/b.py"], repo.path / "src")
    assert scope == ("lib", "src/[a].py")
    assert set(changes(scope=scope)) == {"src/[a].py", "lib/b.py"}


def test_the_root_is_no_scope(repo, ws):
    assert ws.scope([".", "app.py"], repo.path) == ws.scope([], repo.path) == ()


def test_a_deleted_path_can_be_named(repo, ws, changes):
    repo.git("switch", "-qc", "feature")
    (repo.path / "app.py").unlink()
    repo.commit()
    assert changes(scope=ws.scope(["app.py"], repo.path))["app.py"].kind == "deleted"


@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_a_link_into_the_workspace_is_followed_and_one_inside_it_is_not(repo, ws, tmp_path):
    (tmp_path / "way").symlink_to(repo.path)
    (repo.path / "out").symlink_to(tmp_path)
    assert ws.scope(["way/app.py", "way/out"], tmp_path) == ("app.py", "out")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("..", "outside"),
        ("ap.py", "matches no file"),
        ("*.py", "matches no file"),
        ("a.log", "ignores"),
        ("", "not a path"),
    ],
)
def test_a_path_with_nothing_to_review_is_a_usage_error(repo, ws, path, cause):
    repo.write(".gitignore", "*.log\n")
    repo.write("a.log", "1\n")
    with pytest.raises(UsageError, match=cause):
        ws.scope([path], repo.path)
