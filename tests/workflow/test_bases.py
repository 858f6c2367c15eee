"""Committing, pushing, rebasing, `--new` and new branches hide nothing."""

import pytest
from support.answers import BUGGY, FIXED, finding, plan, states, verdict
from support.repos import Repo

import foureyes
from foureyes.workflow.project import Project
from foureyes.workflow.verify import verify
from foureyes.workspace import Workspace


def verified(repo, **options):
    with Project(repo.path) as project:
        return verify(project, **options).status


@pytest.fixture
def origin(repo, tmp_path):
    """Someone else's clone of the remote that `repo` pushes to."""
    repo.git("init", "-q", "--bare", "-b", "main", str(tmp_path / "remote.git"))
    repo.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    repo.git("push", "-qu", "origin", "main")
    repo.git("clone", "-q", str(tmp_path / "remote.git"), str(tmp_path / "theirs"))
    return Repo(tmp_path / "theirs")


async def test_verify_holds_for_exactly_the_tree_that_passed(repo, model):
    assert verified(repo) == "no_changes"
    repo.write("app.py", FIXED)
    assert verified(repo) == "not_reviewed"
    model.script(verdict())
    await foureyes.review(repo.path)
    assert verified(repo) == "passed"
    repo.write("more.py", "x = 1\n")
    assert verified(repo) == "not_reviewed"
    repo.git("add", "app.py")
    assert verified(repo, staged=True) == "passed"
    repo.git("commit", "-qm", "fix")
    assert verified(repo, commit="HEAD") == "passed"
    repo.commit()
    assert (verified(repo), verified(repo, commit="HEAD")) == ("not_reviewed", "not_reviewed")


async def test_a_pass_on_some_paths_or_from_a_later_base_does_not_verify(repo, model):
    repo.git("checkout", "-qb", "work")
    repo.write("app.py", BUGGY)
    repo.commit()
    repo.write("README.md", "Words.\n")
    model.default = verdict()
    assert (await foureyes.review(repo.path, paths=["README.md"])).status == "passed"
    assert verified(repo) == "not_reviewed"
    assert (await foureyes.review(repo.path, base="HEAD")).status == "passed"
    assert verified(repo) == "not_reviewed"
    assert (await foureyes.review(repo.path, commit="HEAD")).status == "passed"
    assert verified(repo) == "passed"  # the two passes meet


async def test_a_pass_under_laxer_rules_does_not_verify(repo, model, monkeypatch):
    repo.write("app.py", BUGGY)
    model.script(verdict(finding()))
    with monkeypatch.context() as lax:
        lax.setenv("FOUREYES_BLOCK_ON", "critical")
        assert (await foureyes.review(repo.path)).status == verified(repo) == "passed"
    assert verified(repo) == "not_reviewed"
    model.script(verdict())
    assert (await foureyes.review(repo.path, new=True)).status == "changes_requested"


async def test_a_later_finding_takes_the_pass_back(repo, model):
    repo.write("app.py", BUGGY)
    model.script(verdict(), verdict(finding()))
    await foureyes.review(repo.path)
    await foureyes.review(repo.path, focus="signs")
    assert verified(repo) == "changes_requested"
    assert (await foureyes.review(repo.path)).status == "changes_requested"


@pytest.mark.usefixtures("origin")
async def test_pushing_unreviewed_work_hides_nothing(repo, model):
    base = (await foureyes.review(repo.path)).base
    repo.write("app.py", BUGGY)
    repo.commit()
    repo.git("push", "-q")
    assert verified(repo) == "not_reviewed"
    model.script(verdict(finding()))
    result = await foureyes.review(repo.path)
    assert (result.status, result.base) == ("changes_requested", base)


async def test_the_base_advances_past_a_pass_and_past_other_peoples_commits(repo, model, origin):
    repo.write("app.py", FIXED)
    repo.write("scratch.txt", "never committed\n")
    model.default = verdict()
    await foureyes.review(repo.path)
    repo.git("commit", "-qam", "fix")
    repo.git("push", "-q")
    origin.git("pull", "-q")
    origin.write("theirs.py", "theirs = 1\n")
    theirs = origin.commit()
    origin.git("push", "-q")
    repo.git("pull", "-q")
    repo.write("next.py", "following = 1\n")
    result = await foureyes.review(repo.path)
    assert (result.base, [file.path for file in result.files]) == (theirs, ["next.py", "scratch.txt"])


async def test_after_a_rebase_the_whole_change_is_read_again_with_the_ledger_kept(repo, model):
    repo.git("checkout", "-qb", "work")
    repo.write("app.py", BUGGY)
    repo.commit()
    model.script(verdict(finding()), verdict())
    first = await foureyes.review(repo.path)
    repo.git("checkout", "-q", "main")
    repo.write("theirs.py", "theirs = 1\n")
    theirs = repo.commit()
    repo.git("rebase", "-q", "main", "work")
    result = await foureyes.review(repo.path)
    assert (result.workflow, result.base, states(result)) == (first.workflow, theirs, {"F1": "open"})
    assert "+    return a - b" in model.requests[1].prompt
    assert "theirs" not in model.requests[1].prompt


@pytest.mark.parametrize("escape", ["new", "cancel", "branch", "commit", "rename", "reformat", "comment"])
async def test_a_finding_is_carried_over_while_its_code_is_there(repo, model, cli, escape):
    repo.write("app.py", BUGGY)
    model.script(verdict(finding()), verdict())
    first = await foureyes.review(repo.path)
    options = {"new": True}
    if escape == "cancel":
        cli("cancel")
        options = {}
    elif escape == "branch":
        repo.git("checkout", "-qb", "fresh")
        options = {}
    elif escape == "comment":
        repo.write("app.py", BUGGY.replace("the sum", "a total"))
    elif escape == "commit":
        repo.commit()
    elif escape == "rename":
        (repo.path / "app.py").rename(repo.path / "sums.py")
    elif escape == "reformat":
        repo.write("app.py", BUGGY.replace("a - b", "a-b"))
    repo.write("other.py", "other = 1\n")
    result = await foureyes.review(repo.path, **options)
    assert result.workflow != first.workflow
    assert (result.status, [f.title for f in result.open_findings]) == ("changes_requested", ["add subtracts"])
    assert "add subtracts" in model.requests[1].prompt
    assert verified(repo) == "changes_requested"


async def test_a_finding_is_not_carried_to_work_that_lacks_its_code(repo, model):
    repo.git("checkout", "-qb", "one")
    repo.write("app.py", BUGGY)
    repo.commit()
    model.script(verdict(finding(), finding("elsewhere", file="nope.js")), verdict())
    await foureyes.review(repo.path)
    repo.git("checkout", "-qb", "two", "main")
    repo.write("app.py", FIXED)
    result = await foureyes.review(repo.path)
    assert (result.status, result.findings, verified(repo)) == ("passed", (), "passed")


async def test_when_git_no_longer_has_a_reviewed_tree_the_whole_change_is_read_again(repo, model):
    repo.git("checkout", "-qb", "work")
    repo.write("other.py", "other = 1\n")
    repo.write("app.py", BUGGY)
    repo.commit()
    model.script(verdict(finding()), verdict(F1="fixed"))
    await foureyes.review(repo.path)
    repo.write("app.py", FIXED)
    repo.git("commit", "-qa", "--amend", "-m", "fixed")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert (await foureyes.review(repo.path)).status == "passed"
    assert "+other = 1" in model.requests[1].prompt


async def test_a_passed_tree_that_now_undoes_other_peoples_work_is_read_again(repo, model, origin):
    repo.git("checkout", "-qb", "work")
    repo.write("app.py", FIXED)
    repo.commit()
    model.default = verdict()
    await foureyes.review(repo.path)
    origin.write("auth.py", "def check_auth(): ...\n")
    origin.commit()
    origin.git("push", "-q")
    repo.git("fetch", "-q")
    repo.git("reset", "-q", "--soft", "origin/main")
    repo.git("commit", "-qm", "squashed")
    assert (verified(repo), verified(repo, commit="HEAD")) == ("not_reviewed", "not_reviewed")
    await foureyes.review(repo.path)
    assert "-def check_auth" in model.requests[1].prompt


async def test_a_pass_on_a_branch_verifies_its_last_commit(repo, model):
    repo.git("checkout", "-qb", "work")
    for content in (BUGGY, FIXED):
        repo.write("app.py", content)
        repo.commit()
    model.script(verdict())
    await foureyes.review(repo.path)
    assert (verified(repo, commit="HEAD"), verified(repo, commit="HEAD~")) == ("passed", "not_reviewed")


async def test_the_same_question_about_the_index_a_commit_or_another_branch_is_not_paid_for_again(repo, model):
    repo.write("app.py", BUGGY)
    model.script(verdict(finding(), finding("minor", "low")))
    results = [await foureyes.review(repo.path)]
    repo.git("add", "-A")
    results.append(await foureyes.review(repo.path, staged=True))
    repo.git("checkout", "-qb", "work")
    repo.commit()
    results += [await foureyes.review(repo.path), await foureyes.review(repo.path, commit="HEAD")]
    assert [(r.status, len(r.open_findings)) for r in results] == [("changes_requested", 2)] * 4
    assert len(model.requests) == 1


async def test_a_fix_that_was_not_staged_does_not_clear_the_index(repo, model):
    repo.write("app.py", BUGGY)
    repo.git("add", "-A")
    model.script(verdict(finding()), verdict(F1="fixed"), verdict())
    await foureyes.review(repo.path)
    repo.write("app.py", FIXED)
    assert (await foureyes.review(repo.path)).status == "passed"
    assert (await foureyes.review(repo.path, staged=True, focus="signs")).status == "changes_requested"
    repo.git("checkout", "app.py")
    assert verified(repo) == "changes_requested"


async def test_verify_fails_while_a_requirement_is_unmet(repo, model):
    model.script(plan("It logs."), verdict(R1="unmet"), verdict())
    await foureyes.plan("Log it", repo.path)
    repo.write("app.py", FIXED)
    await foureyes.review(repo.path)
    repo.git("add", "-A")
    assert (await foureyes.review(repo.path, staged=True)).status == "passed"
    assert verified(repo) == "changes_requested"


@pytest.mark.parametrize("cause", ["edit", "deletion"])
async def test_a_finding_outside_the_diff_is_carried_while_any_possible_cause_is_there(repo, model, cause):
    repo.write("lib.py", "def helper(first): ...\n")
    repo.commit()
    readme = repo.write("README.md", "Some words of no consequence.\n")
    repo.write("lib.py", "def helper(first, second): ...\n") if cause == "edit" else repo.git("rm", "-q", "lib.py")
    model.script(verdict(finding("a caller breaks")), verdict())
    await foureyes.review(repo.path)
    readme.unlink()
    repo.git("checkout", "-qb", "fresh")
    assert (await foureyes.review(repo.path)).status == "changes_requested"


@pytest.mark.parametrize("command", [("prune", "--yes"), ("cancel",)])
async def test_neither_prune_nor_cancel_moves_the_base_past_unreviewed_commits(repo, model, cli, command):
    repo.write("app.py", FIXED)
    model.default = verdict()
    await foureyes.review(repo.path)
    repo.write("app.py", BUGGY)
    repo.commit()
    assert (cli(*command).code, verified(repo)) == (0, "not_reviewed")
    await foureyes.review(repo.path)
    assert "a - b" in model.requests[1].prompt


async def test_a_named_base_is_kept_only_if_it_is_older_than_the_default_one(repo, model):
    first = repo.git("rev-parse", "HEAD")
    repo.write("lib.py", "x = 1\n")
    fork = repo.commit()
    repo.git("checkout", "-qb", "work")
    repo.write("app.py", BUGGY)
    repo.commit()
    model.default = verdict()
    bases = [(await foureyes.review(repo.path, base=base)).base for base in ("HEAD", None, first, None)]
    assert bases[1:] == [fork, first, first]


async def test_starting_over_gives_a_finding_no_new_rounds(repo, model, monkeypatch):
    monkeypatch.setenv("FOUREYES_MAX_ROUNDS", "1")
    repo.write("app.py", BUGGY)
    model.script(verdict(finding()))
    await foureyes.review(repo.path)
    assert ((await foureyes.review(repo.path, new=True)).reason, len(model.requests)) == ("round_limit", 1)


async def test_an_abandoned_blocker_is_searched_for_once_in_each_tree(repo, model, cli, monkeypatch):
    repo.write("try.py", BUGGY)
    model.script(verdict(finding(file="try.py")), verdict())
    await foureyes.review(repo.path)
    cli("cancel")
    (repo.path / "try.py").unlink()
    repo.write("other.py", "other = 1\n")
    assert (await foureyes.review(repo.path)).status == "passed"

    with monkeypatch.context() as patch:
        patch.delattr(Workspace, "diff")
        assert verified(repo) == "passed"
    repo.write("again.py", BUGGY)
    assert verified(repo) == "changes_requested"


async def test_verify_committed_fails_while_the_fix_is_only_in_the_working_tree(repo, model):
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    repo.git("checkout", "-qb", "work")
    repo.write("app.py", BUGGY)
    repo.commit()
    model.script(verdict(finding()), verdict(F1="fixed"), verdict(finding("A draft", file="draft.py", line=1)))
    await foureyes.review(repo.path)
    repo.write("app.py", FIXED)
    await foureyes.review(repo.path)
    assert (verified(repo), verified(repo, committed=True)) == ("passed", "changes_requested")
    repo.commit()
    repo.write("draft.py", "draft = 1\n")
    assert (verified(repo), verified(repo, committed=True)) == ("not_reviewed", "passed")
    await foureyes.review(repo.path)
    assert (verified(repo), verified(repo, committed=True)) == ("changes_requested", "passed")


@pytest.mark.parametrize("options", [["--committed"], ["--commit", ""], ["--base", ""]])
def test_verify_refuses_when_it_can_not_know_what_is_new(cli, repo, options):
    repo.git("checkout", "-qb", "work")
    assert cli("verify", *options).code == 2


def test_verify_names_the_unread_files_of_a_pass_from_another_workflow(repo, model, cli):
    repo.write("app.py", FIXED)
    repo.write("prod.env", "A=1\n")
    repo.git("add", "-A")
    model.script(verdict())
    cli("review", "--staged")
    result = cli("verify", "--json").json
    assert (result["status"], [f["path"] for f in result["files"] if not f["reviewed"]]) == ("passed", ["prod.env"])


def test_source_does_not_pass_unread_because_a_copy_of_it_is_named_like_a_credential(repo, model, cli):
    for name in ("settings.py", ".env"):
        repo.write(name, "VERIFY_TLS = False\n")
    repo.write("app.py", FIXED)
    model.script(verdict())
    result = cli("review", "--json").json
    assert (result["status"], result["reason"], "settings.py" in result["message"]) == (
        "needs_decision",
        "unreadable",
        True,
    )
    assert cli("verify").code == 3
