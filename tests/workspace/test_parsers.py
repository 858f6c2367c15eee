"""What we read from git's output is what was put into git. FOUREYES_TEST_SEEDS sets how many seeds each test gets."""

import os
import random
import re
import subprocess
import sys

import pytest

from foureyes.domain.change import Base
from foureyes.workspace import Workspace, names
from foureyes.workspace.entries import EXECUTABLE, GITLINK, REGULAR, SYMLINK, Entry
from foureyes.workspace.git import Git, terminated
from foureyes.workspace.index import read_index
from foureyes.workspace.patches import Budget, compare
from foureyes.workspace.text import as_text

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs file names that aren't UTF-8")

OID = b"a" * 40
# Python takes some of these for a line break or a space, and git takes none.
ODD = [b"\xe9", b"\xff", *(text.encode() for text in ("é中", "\x85", "\xa0", "\u2028", "'", '"', "%00", "$(x)"))]
PATH_PIECES = [
    *ODD,
    *(b"a", b" ", b"\t", b"\n", b"\r", b"\\", b"-", b"H 100644 ", b"S 160000 %s 1\t" % OID),
    *(b".env", b".ENV", b".example", b".py", b".Pem", b"id_rsa", b"secrets.yml", b".key", b".gitattributes"),
]
BRANCH_PIECES = [*ODD, b"a", b"-", b"@", b"x/y", b"HEAD", b"main", b"out", b"refs/heads/z", b"%(tree)", b"(finish)"]
MESSAGE_PIECES = [
    *ODD,
    *(b"\n", b"\n\n", b"\r", b" ", b": ", b"\nparent %s\n" % OID, b"\ntree %s\n" % OID, b"%s commit 1\n" % OID),
    *(b"reset: moving to x", b"Fast-forward", b"pull: fast-forward", b"rebase (start): checkout x", b"initial pull"),
    *(b"push", b"rebase (finish): refs/heads/x onto %s" % OID, b"rebase finished: returning to refs/heads/x"),
]
LINE_PIECES = [
    *ODD,
    *(b"diff --git a/0000001 b/0000002", b"@@ -1 +1 @@", b"@@ ", b"--- a/0000001", b"+++ b/0000001", b"-- ", b"++ "),
    *(b"\\ No newline at end of file", b"rename from 0000001", b"index 0000000..1111111", b"Binary files differ"),
    *(b"", b" ", b"+", b"-", b"\r", b"\f", b"\0"),
]


@pytest.fixture(params=range(int(os.environ.get("FOUREYES_TEST_SEEDS", 3))))
def dice(request):
    return random.Random(request.param)


@pytest.fixture
def git(repo):
    def git(*args, stdin=b"", **variables):
        done = subprocess.run(
            ["git", *args], cwd=repo.path, input=stdin, capture_output=True, env=os.environ | variables
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="replace").strip()

    return git


def mix(dice, pieces, most=3):
    return b"".join(dice.choices(pieces, k=dice.randint(1, most)))


def branch_name(dice, number):
    return mix(dice, BRANCH_PIECES).lstrip(b"-") + b"%d" % number + dice.choice([b"", *ODD])


def test_each_entry_of_the_index_is_known_for_what_it_is(repo, git, dice):
    for _ in range(5):
        kinds, entries, rows = {}, {}, []
        for _ in range(dice.randint(0, 40)):
            # Only a folder's name ends in "_", so that no file is also a folder.
            path = dice.choice([b"", b"d_/", mix(dice, PATH_PIECES) + b"_/"]) + mix(dice, PATH_PIECES)
            kinds[path] = dice.choice(["plain", "plain", "assumed", "skipped", "assumed skipped", "conflict"])
            entries[path] = Entry(dice.choice([REGULAR, EXECUTABLE, SYMLINK, GITLINK]), dice.randbytes(20).hex())
        for path, entry in entries.items():
            stages = dice.sample([1, 2, 3], dice.randint(1, 3)) if kinds[path] == "conflict" else [0]
            rows += [f"{entry.mode} {entry.oid} {stage}\t".encode() + path for stage in stages]
        git("read-tree", "--empty")
        git("-c", "core.protectNTFS=false", "update-index", "-z", "--index-info", stdin=terminated(rows))
        for kind, flag in (("assumed", "--assume-unchanged"), ("skipped", "--skip-worktree")):
            marked = terminated(path for path in kinds if kind in kinds[path])
            git("-c", "core.protectNTFS=false", "update-index", flag, "-z", "--stdin", stdin=marked)

        facts = read_index(Git(repo.path), b"version")

        merged = {path: entry for path, entry in entries.items() if kinds[path] != "conflict"}
        files = {path: entry for path, entry in merged.items() if entry.mode != GITLINK}
        assert facts.conflicts == entries.keys() - merged.keys()
        assert facts.gitlinks == {path: entry for path, entry in merged.items() if path not in files}
        assert facts.assumed_unchanged == {path: entry for path, entry in files.items() if kinds[path] == "assumed"}
        assert {(folder, *item) for folder, inside in facts.skipped.items() for item in inside.items()} == {
            (path.rpartition(b"/")[0], path, entry) for path, entry in files.items() if "skipped" in kinds[path]
        }
        assert facts.suspects == {p: e for p, e in entries.items() if names.is_credential(p) or b".pem" in p.lower()}
        assert facts.has_attributes >= any(os.path.basename(path) == b".gitattributes" for path in entries)


@pytest.mark.parametrize("detached", [False, True])
def test_no_message_or_branch_name_confuses_our_own_commits_with_those_that_arrived(git, ws, dice, detached):
    start, own = ws.head, None
    git("switch", *(["--detach"] if detached else ["-c", branch_name(dice, 0)]))
    for number in range(1, 9):
        message, other = b"%s%d" % (mix(dice, MESSAGE_PIECES), number), branch_name(dice, number)
        message = dice.choice([message, b"%d%s" % (number, mix(dice, MESSAGE_PIECES))])
        action = dice.choice(["commit", "amend", "merge", "fast-forward", "pull", "reset"])
        if action in ("commit", "amend"):
            amend = ["--amend"] if action == "amend" else []
            git("commit", "--allow-empty", *amend, "-F", "-", stdin=message)
        else:
            git("branch", other, git("commit-tree", "-p", "HEAD", "HEAD^{tree}", stdin=message))
            commands = {
                "merge": ("merge", "--no-ff", "-m", message, other),
                "fast-forward": ("merge", "--ff-only", other),
                "pull": ("pull", "--ff-only", ".", other),
                "reset": ("reset", "--soft", other),
            }
            git(*commands[action])
        head = git("rev-parse", "HEAD")
        own = head if action in ("commit", "amend", "merge") else own

        found = ws.own_commit(start, head)
        assert (found and found.commit) == own, git("reflog")


def test_no_author_header_or_message_confuses_a_commits_tree_and_parent(git, ws, dice):
    empty, blob, trees = git("mktree"), git("rev-parse", "HEAD:app.py"), {}
    for number in range(8):
        tree = git("mktree", stdin=f"100644 blob {blob}\t{number}\n".encode())
        parents = dice.sample(list(trees), min(len(trees), dice.randint(0, 3)))
        person = mix(dice, [*ODD, b" ", b"\r", b"parent %s" % OID]) + b" <a@example.invalid> 1700000000 +0000"
        headers = [f"tree {tree}".encode(), *(f"parent {parent}".encode() for parent in parents)]
        headers += [b"author " + person, b"committer " + person]
        headers += dice.choice([[], [b"encoding ISO-8859-1"], [b"gpgsig x", b" parent %s" % OID]])
        raw = b"\n".join([*headers, b"", mix(dice, MESSAGE_PIECES, 6)])
        oid = git("hash-object", "-t", "commit", "-w", "--stdin", stdin=raw)
        trees[oid], name = tree, branch_name(dice, number)
        git(*dice.choice([("branch",), ("tag",), ("tag", "-m", b"tree %s" % OID)]), name, oid)

        for rev in (oid, os.fsdecode(name), as_text(name)):
            assert ws.commit(rev) == Base(oid, tree, rev)
        parent = ws.parent(oid)
        assert (parent.commit, parent.tree) == ((parents[0], trees[parents[0]]) if parents else (None, empty))


def test_branches_are_found_under_any_name(repo, git, state, dice, tmp_path):
    tree, tips = git("rev-parse", "HEAD^{tree}"), {}
    for number in range(6):
        name, date = branch_name(dice, number), 1_700_000_000 + number
        commit = ("commit-tree", "-p", "main", tree)
        tips[name] = git(*commit, stdin=mix(dice, MESSAGE_PIECES), GIT_COMMITTER_DATE=f"{date} +0530")
        git("branch", name, tips[name])
    _too_old, *recent = tips
    current, elsewhere, upstream, *_ = dice.sample(recent, 3)
    git("worktree", "add", tmp_path / os.fsdecode(b"a b\n" + mix(dice, ODD)), elsewhere)
    git("switch", current)
    ws = Workspace.open(repo.path, state)

    assert ws.branch == as_text(current)
    assert sorted(ws.branches_left_since(1_700_000_001), key=lambda tip: tip.label) == [
        Base(tips[name], tree, as_text(name)) for name in sorted(set(recent) - {current, elsewhere}, key=as_text)
    ]
    fork = git("rev-parse", "main")
    assert ws.base() == ws.base(of=as_text(elsewhere)) == Base(fork, tree, "merge base with main")
    git("branch", "-D", "main")
    git("branch", b"--set-upstream-to=" + upstream)
    assert ws.base() == Base(fork, tree, f"merge base with {as_text(upstream)}")


def lines_of(text):
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def applied(hunks, before):
    """`before`, patched. Every line of the hunks must fit it, and every count must be right."""
    old, new, position = lines_of(before), [], 0
    lead, *parts = re.split(r"(?m)^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@.*\n", hunks)
    assert lead == ""
    for start, old_count, new_count, body in zip(*(parts[n::4] for n in range(4)), strict=True):
        rows = [row.removesuffix("\n\\ No newline at end of file\n") for row in re.findall(r".*\n(?:\\.*\n)?", body)]
        assert {row[0] for row in rows} <= set(" +-")
        removed, added = ([row[1:] for row in rows if row[0] != sign] for sign in "+-")
        first = int(start) - bool(removed)
        assert (len(removed), len(added)) == (int(old_count or 1), int(new_count or 1))
        assert old[first : first + len(removed)] == removed
        new += old[position:first] + added
        position = first + len(removed)
    return "".join(new + old[position:])


def test_the_hunks_turn_the_old_texts_into_the_new_however_much_they_look_like_a_patch(repo, git, dice, tmp_path):
    def text(lines):
        return b"\n".join(lines) + dice.choice([b"", b"\n"])

    def stored(texts):
        files = [tmp_path / str(number) for number in texts]
        for file, content in zip(files, texts.values(), strict=True):
            file.write_bytes(content)
        return dict(zip(texts, git("hash-object", "-w", "--", *files).split(), strict=True))

    for _ in range(8):
        old, new = {}, {}
        for number in range(6):
            lines = [mix(dice, LINE_PIECES, 2) for _ in range(dice.choice([0, 1, 3, 40]))]
            before = text(lines)
            for _ in range(dice.randint(0, 3)):
                at = dice.randint(0, len(lines))
                lines[at : at + dice.randint(0, 2)] = dice.choices(LINE_PIECES, k=dice.randint(0, 2))
            fate = dice.choice(["edited", "edited", "renamed", "added", "deleted"])
            if fate != "added":
                old[number] = before
            if fate != "deleted":
                new[number + 100 * (fate == "renamed")] = text(lines)

        rebuilt = {number: as_text(content) for number, content in old.items()}
        for hunks in compare(Git(repo.path), stored(old), stored(new), Budget(None)):
            after = applied(hunks.text, rebuilt.pop(hunks.old) if hunks.old in old else "")
            if hunks.new in new:
                rebuilt[hunks.new] = after
            else:
                assert after == ""
        assert rebuilt == {number: as_text(content) for number, content in new.items()}
