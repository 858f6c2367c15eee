"""Commits, and the base that a change is measured from."""

import os
import re

import msgspec

from foureyes.domain.change import Base
from foureyes.domain.errors import UsageError
from foureyes.workspace.repository import Repository
from foureyes.workspace.text import as_text, path_bytes

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_HEADS, _REMOTES = "refs/heads/", "refs/remotes/"
_SHALLOW = "No base to compare with: this is a shallow clone. Pass --base REF, or run git fetch --unshallow."


class _Commit(msgspec.Struct, frozen=True):
    oid: str
    tree: str
    parent: str | None

    def as_base(self, label: str) -> Base:
        return Base(self.oid, self.tree, label)


class _Ref(msgspec.Struct, frozen=True):
    checked_out: bool
    target: str
    upstream: str


class History:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._git = repository.own_git
        self._empty = Base(None, repository.empty_tree, "the empty tree")

    def branch(self) -> str | None:
        if self._repository.is_plain_folder:
            return None
        return self._git.line("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)).removeprefix(_HEADS) or None

    def head(self) -> Base:
        head = self._find("HEAD")
        return head.as_base("HEAD") if head else self._empty

    def commit(self, rev: str, label: str = "") -> Base:
        return self._require(rev).as_base(label or rev)

    def parent(self, rev: str) -> Base:
        if (oid := self._require(rev).parent) is None:
            return self._empty
        if (parent := self._find(oid)) is None:
            raise UsageError(f"The parent of {rev} is missing: this is a shallow clone. Run git fetch --deepen 1.")
        return parent.as_base(f"parent of {rev}")

    def is_ancestor(self, commit: str, of: str) -> bool:
        older, newer = self._find(commit), self._find(of)
        return bool(older and newer and (older == newer or self._merge_base(older.oid, newer.oid) == older.oid))

    def branches_left_since(self, time: float) -> list[Base]:
        if self._repository.is_plain_folder:
            return []
        # Of the worktree only whether there is one, since its path may hold any character.
        fields = "%(committerdate:unix) %(objectname) %(tree) %(refname:lstrip=2) %(if)%(worktreepath)%(then)out%(end)"
        output = self._git("for-each-ref", f"--format={fields}", _HEADS)
        rows = (as_text(line).split(" ") for line in output.splitlines())
        tips = [Base(oid, tree, name) for date, oid, tree, name, out in rows if not out and int(date or 0) >= int(time)]
        if not (tips and (head := self._find("HEAD"))):
            return tips
        wanted = "".join(f"{tip.commit}\n" for tip in tips).encode()
        unmerged = set(self._git.line("rev-list", "--stdin", f"^{head.oid}", stdin=wanted).split())
        return [tip for tip in tips if tip.commit in unmerged]

    def base(self, ref: str | None, of: str) -> Base:
        tip = self._find(of) if of == "HEAD" else self._require(of)
        if ref is not None:
            other = self._require(ref)
            if tip is None:
                return other.as_base(ref)
            if base := self._fork_point(tip, other.oid, ref):
                return base
            raise UsageError(f"{ref} and {of} have no commit in common. Pass a --base from the same history.")
        if tip is None:
            return self._empty
        if target := self._default_target(of):
            name = target.removeprefix(_HEADS).removeprefix(_REMOTES)
            return self._fork_point(tip, target, name) or self._empty
        if self._is_shallow():
            raise UsageError(_SHALLOW)
        return tip.as_base(of)

    def has_remote_base(self) -> bool:
        return (self._default_target("HEAD") or "").startswith(_REMOTES)

    def base_or_head(self) -> Base:
        """The default base, or HEAD where a shallow clone has none."""
        try:
            return self.base(None, "HEAD")
        except UsageError:
            return self.head()

    def _fork_point(self, tip: _Commit, other: str, name: str) -> Base | None:
        if oid := self._merge_base(tip.oid, other):
            return (tip if oid == tip.oid else self._require(oid)).as_base(f"merge base with {name}")
        if self._is_shallow():
            raise UsageError(_SHALLOW)
        return None

    def _default_target(self, of: str) -> str | None:
        """The ref that `of` is expected to be merged into or pushed to."""
        refs = self._refs()
        if of == "HEAD":
            branch = next((name for name, ref in refs.items() if ref.checked_out), None)
        else:
            branch = next((name for name in (of, _HEADS + of) if name in refs), None)
        local, remote = self._default_branch(refs, branch)
        if local is None:
            # In a shallow clone of one branch, the upstream is that branch: it would hide all its commits.
            choices = [refs[branch].upstream] if branch and not self._is_shallow() else []
        else:
            choices = [refs[local].upstream if local in refs else "", remote, local]
        # A branch would hide all its own commits, and an upstream may have been deleted since it was set.
        return next((name for name in choices if name not in ("", branch) and (name in refs or self._find(name))), None)

    def _default_branch(self, refs: dict[str, _Ref], branch: str | None) -> tuple[str | None, str]:
        """The default branch's local ref, which needn't exist, and its ref on a remote or ""."""
        remotes = sorted((name for name in refs if name.startswith(_REMOTES)), key=lambda name: "/origin/" not in name)
        for name in remotes:
            if name.endswith("/HEAD") and refs[name].target:
                short = refs[name].target.removeprefix(name.removesuffix("HEAD"))
                # A clone of a checkout takes whichever branch was checked out there for the default.
                if short in _USUAL_DEFAULTS or _HEADS + short != branch or not self._is_shallow():
                    return _HEADS + short, refs[name].target
        for short in _USUAL_DEFAULTS:
            remote = next((name for name in remotes if name.endswith(f"/{short}")), "")
            if remote or _HEADS + short in refs:
                return _HEADS + short, remote
        return None, ""

    def _refs(self) -> dict[str, _Ref]:
        patterns = [_HEADS, *(f"{_REMOTES}*/{name}" for name in ("HEAD", *_USUAL_DEFAULTS))]
        output = self._git("for-each-ref", "--format=%(refname)%00%(HEAD)%00%(symref)%00%(upstream)", *patterns)
        rows = ([as_text(field) for field in line.split(b"\0")] for line in output.splitlines())
        return {name: _Ref(mark == "*", target, upstream) for name, mark, target, upstream in rows}

    def _merge_base(self, one: str, other: str) -> str:
        return self._git.line("merge-base", one, path_bytes(other), ok=(0, 1))

    def _is_shallow(self) -> bool:
        return os.path.exists(self._repository.common_dir / "shallow")

    def _require(self, rev: str) -> _Commit:
        if commit := self._find(rev):
            return commit
        if self._repository.is_plain_folder:
            raise UsageError(f"There is no commit {rev!r}: {self._repository.root} is not a git repository.")
        raise UsageError(f"There is no commit, branch or tag {rev!r} here. Check the name, or git fetch it.")

    def _find(self, rev: str) -> _Commit | None:
        if not rev or "\n" in rev or "\0" in rev:
            return None
        # On stdin a name can't be taken for an option. The raw commit names its parent even at a shallow boundary.
        # git dies of some names, such as `@{upstream}` on a branch without one.
        output = self._git("cat-file", "--batch", stdin=path_bytes(rev) + b"^{commit}\n", ok=(0, 128))
        found = re.match(r"(\w+) commit \d+\ntree (\w+)\n(?:parent (\w+))?", as_text(output))
        return _Commit(found[1], found[2], found[3]) if found else None
