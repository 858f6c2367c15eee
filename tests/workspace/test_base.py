import pytest
from support.repos import Repo

from foureyes.domain.errors import UsageError
from foureyes.workspace import Workspace


def clone(repo, *options):
    repo.git("clone", "-q", *options, repo.path.as_uri(), "../clone")
    return Repo(repo.path.parent / "clone")


def commit_file(repo, name):
    repo.write(name, f"{name}\n")
    return repo.commit()


def test_without_a_default_branch_or_an_upstream_the_base_is_head(repo, ws):
    repo.git("branch", "-m", "mine")
    head = commit_file(repo, "a.py")
    assert (ws.base().commit, ws.base().label, ws.head, ws.branch) == (head, "HEAD", head, "mine")


@pytest.mark.parametrize("default", ["main", "master", "trunk"])
def test_a_feature_branch_is_one_change_of_commits_and_edits(repo, ws, changes, default):
    repo.git("branch", "-m", default)
    repo.git("switch", "-qc", "feature")
    commit_file(repo, "committed.py")
    repo.git("switch", "-q", default)
    commit_file(repo, "elsewhere.py")
    repo.git("switch", "-q", "feature")
    repo.write("staged.py", "1\n")
    repo.git("add", "staged.py")
    repo.write("app.py", "edited\n")
    repo.write("untracked.py", "2\n")
    assert set(changes()) == {"committed.py", "staged.py", "app.py", "untracked.py"}
    assert ws.base().label == f"merge base with {default}"


@pytest.mark.parametrize(("default", "remote"), [("main", "origin"), ("canary", "origin"), ("main", "github")])
@pytest.mark.parametrize("switch", [(), ("-c", "feature"), ("--detach",)])
def test_unpushed_commits_are_reviewed_against_the_remote(repo, state, changes, default, remote, switch):
    repo.git("branch", "-m", default)
    local = clone(repo, "--origin", remote)
    commit_file(local, "unpushed.py")
    local.git("switch", "-q", *switch or [default])
    assert set(changes(local.path)) == {"unpushed.py"}
    assert Workspace.open(local.path, state).base().label == f"merge base with {remote}/{default}"


def test_pushing_a_feature_branch_hides_nothing(repo, changes):
    local = clone(repo)
    local.git("switch", "-qc", "feature")
    commit_file(local, "pushed.py")
    local.git("push", "-qu", "origin", "feature")
    assert set(changes(local.path)) == {"pushed.py"}


def test_a_fork_is_compared_with_what_its_default_branch_tracks(repo, changes):
    local = clone(repo)
    commit_file(repo, "theirs.py")
    local.git("remote", "add", "-f", "upstream", str(repo.path))
    local.git("branch", "-qu", "upstream/main")
    local.git("switch", "-qc", "feature", "upstream/main")
    commit_file(local, "mine.py")
    assert set(changes(local.path)) == {"mine.py"}


def test_a_deleted_upstream_falls_back_to_head(repo, changes):
    local = clone(repo)
    local.git("update-ref", "-d", "refs/remotes/origin/main")
    assert changes(local.path) == {}


def test_a_tag_named_like_the_default_branch_is_not_the_base(repo, changes):
    repo.git("switch", "-qc", "feature")
    commit_file(repo, "a.py")
    repo.git("tag", "main")
    assert set(changes()) == {"a.py"}


@pytest.mark.parametrize("checked_out", ["main", "feature"])
def test_a_shallow_clone_of_a_feature_branch_has_no_base(repo, state, checked_out):
    repo.git("switch", "-qc", "feature")
    commit_file(repo, "a.py")
    repo.git("switch", "-q", checked_out)
    shallow = Workspace.open(clone(repo, "--depth=1", "--branch=feature").path, state)
    with pytest.raises(UsageError, match=r"shallow clone.*--base"):
        shallow.base()
    with pytest.raises(UsageError, match=r"shallow clone.*--deepen"):
        shallow.parent("HEAD")
    assert shallow.base("HEAD").commit == shallow.head


def test_a_shallow_clone_of_the_default_branch_has_a_base(repo, changes):
    commit_file(repo, "a.py")
    shallow = clone(repo, "--depth=1")
    commit_file(shallow, "b.py")
    assert set(changes(shallow.path)) == {"b.py"}


def test_an_orphan_branch_is_reviewed_whole_but_a_named_base_must_be_related(repo, ws, changes):
    repo.git("switch", "-q", "--orphan", "pages")
    commit_file(repo, "index.html")
    assert set(changes()) == {"index.html"}
    with pytest.raises(UsageError, match="no commit in common"):
        ws.base("main")


def test_another_branch_has_its_own_base(repo, ws):
    start = ws.head
    repo.git("switch", "-qc", "feature")
    tip = commit_file(repo, "a.py")
    repo.git("switch", "-q", "main")
    commit_file(repo, "b.py")
    assert ws.base(of="feature").commit == ws.base("main", of="feature").commit == start
    assert ws.commit("feature").commit == tip


def test_a_commit_is_compared_with_its_first_parent_or_the_empty_tree(repo, ws):
    root = ws.head
    repo.git("switch", "-qc", "side")
    side = commit_file(repo, "side.py")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "merge", "side")
    repo.git("tag", "-am", "release", "v1")
    assert ws.parent("v1").commit == root
    assert ws.parent(root).commit is None
    assert [change.path for change in ws.diff(ws.parent(root).tree, ws.commit(root).tree)] == ["app.py"]
    assert ws.is_ancestor(side, "HEAD")
    assert not ws.is_ancestor("HEAD", side)
    assert not ws.is_ancestor("1" * 40, "HEAD")


@pytest.mark.parametrize(
    "rev", ["nope", "", "--all", "HEAD..HEAD", "HEAD:app.py", "@{upstream}", "HEAD\nHEAD", "\udcff"]
)
def test_an_unknown_ref_is_a_usage_error(ws, rev):
    for ask in (ws.base, ws.commit, ws.parent):
        with pytest.raises(UsageError, match="no commit, branch or tag"):
            ask(rev)


def test_a_replace_ref_does_not_change_what_a_commit_holds(repo, ws):
    start = ws.head
    repo.git("replace", commit_file(repo, "hidden.py"), start)
    assert [change.path for change in ws.diff(ws.parent("HEAD").tree, ws.commit("HEAD").tree)] == ["hidden.py"]


@pytest.mark.parametrize("pull", ["--ff-only", "--rebase"])
def test_pulled_commits_are_not_our_own(repo, state, pull):
    local = clone(repo)
    ws = Workspace.open(local.path, state)
    start = ws.head
    commit_file(repo, "theirs.py")
    local.git("pull", "-q", pull)
    assert ws.own_commit(start, ws.head) is ws.own_commit(None, ws.head) is ws.own_commit(start, None) is None


@pytest.mark.parametrize("pull", ["--rebase", "--no-rebase"])
def test_commits_made_here_stay_our_own_through_a_pull(repo, state, pull):
    local = clone(repo)
    ws = Workspace.open(local.path, state)
    start = ws.head
    commit_file(local, "first.py")
    commit_file(local, "second.py")
    theirs = commit_file(repo, "theirs.py")
    local.git("pull", "-q", "--no-edit", pull)
    previous = ws.parent("HEAD")
    assert ws.own_commit(start, ws.head).commit == ws.head
    assert ws.own_commit(start, previous.commit).tree == previous.tree
    assert ws.own_commit(start, theirs) is None


@pytest.mark.parametrize("start_with", [("-c", "feature"), ("--detach",)])
def test_what_a_rebase_brings_in_is_not_our_own(repo, state, start_with):
    local = clone(repo)
    ws = Workspace.open(local.path, state)
    start = ws.head
    local.git("switch", "-q", *start_with)
    theirs = commit_file(repo, "theirs.py")
    local.git("fetch", "-q")
    local.git("rebase", "-q", "origin/main")
    assert ws.own_commit(start, theirs) is None
    mine = local.commit("Fast-forward")
    assert ws.own_commit(start, mine).commit == mine


def test_with_no_reflog_every_commit_is_our_own(repo, ws):
    start, tip = ws.head, commit_file(repo, "a.py")
    repo.git("reflog", "expire", "--expire=all", "--all")
    assert ws.own_commit(start, tip).commit == tip
    assert ws.own_commit(tip, start) is None


def test_a_branch_is_not_its_own_base_when_the_default_branch_tracks_it(repo, ws):
    start = repo.git("rev-parse", "HEAD")
    repo.git("switch", "-qc", "feature")
    repo.commit()
    repo.git("branch", "-q", "--set-upstream-to=feature", "main")
    assert ws.base().commit == start


@pytest.mark.parametrize("subject", ["fast-forward", "fix: Fast-forward"])
def test_a_picked_commit_is_our_own_whatever_its_subject(repo, ws, subject):
    repo.git("switch", "-qc", "side")
    repo.write("side.py", "side = 1\n")
    repo.git("add", "-A")
    repo.git("commit", "-qm", subject)
    repo.git("switch", "-q", "main")
    repo.write("main.py", "main = 1\n")
    repo.commit()
    before = ws.head
    repo.git("cherry-pick", "side")
    assert ws.own_commit(before, ws.head).commit == ws.head
