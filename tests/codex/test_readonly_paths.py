"""Which paths are denied. test_readonly_reads.py shows that Codex enforces them."""

from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foureyes.codex import denied
from foureyes.codex.denied import MAX_PATHS, denied_paths
from foureyes.codex.errors import NotReadOnly


@pytest.fixture
def cwd(tmp_path):
    return tmp_path.resolve()


@pytest.fixture
def besides_login(codex_home):
    return lambda cwd, deny: set(denied_paths(cwd, codex_home, deny)) - {codex_home / "auth.json"}


def test_the_login_is_always_denied_and_key_folders_when_they_exist(cwd, home, codex_home):
    assert denied_paths(cwd, codex_home, []) == [codex_home / "auth.json"]
    (home / ".ssh").mkdir()
    assert denied_paths(cwd, codex_home, []) == [codex_home / "auth.json", home / ".ssh"]


def test_paths_are_relative_to_the_workspace_and_a_folder_covers_its_content(cwd, besides_login):
    assert besides_login(cwd, [Path("keys/a"), cwd / "keys", Path(".env")]) == {cwd / "keys", cwd / ".env"}


def test_a_link_that_loops_is_no_error(cwd, besides_login):
    (cwd / ".env").symlink_to(".env")
    assert besides_login(cwd, [cwd / ".env"]) == {cwd / ".env"}


@pytest.mark.parametrize("name", ["a\nb.pem", "a\tb.pem", "caf\udce9.pem"])
def test_a_name_that_codex_cannot_take_hides_its_folder_but_never_the_workspace(cwd, besides_login, name):
    assert besides_login(cwd, [cwd / "keys" / name]) == {cwd / "keys"}
    with pytest.raises(NotReadOnly, match="rename"):
        besides_login(cwd, [cwd / name])


def test_a_workspace_that_is_itself_denied_is_refused(cwd, besides_login):
    with pytest.raises(NotReadOnly, match="hidden whole"):
        besides_login(cwd, [cwd])


def test_a_long_list_hides_only_the_folder_that_makes_it_long(cwd, besides_login):
    few = {cwd / "src/a.pem", cwd / "src/b.pem", cwd / "vendor/certs/other/c.pem"}
    many = [cwd / f"vendor/certs/test/{n}.pem" for n in range(1000)]
    assert besides_login(cwd, [*few, *many]) == few | {cwd / "vendor/certs/test"}


def test_a_list_that_no_folder_shortens_is_refused(cwd, besides_login):
    with pytest.raises(NotReadOnly, match=f"can hide {MAX_PATHS}"):
        besides_login(cwd, [cwd / f"{n}.pem" for n in range(MAX_PATHS)])


def test_shortening_the_list_never_uncovers_a_path(cwd, codex_home):
    @given(st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=5), max_size=30))
    def check(names):
        deny = [cwd.joinpath(*parts) for parts in names]
        with mock.patch.object(denied, "MAX_PATHS", 5):
            paths = denied_paths(cwd, codex_home, deny)
        assert len(paths) <= 5
        assert all(any(path.is_relative_to(cover) for cover in paths) for path in deny)
        assert not any(cwd.is_relative_to(cover) for cover in paths)

    check()
