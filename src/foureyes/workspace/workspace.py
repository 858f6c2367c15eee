"""The way in. What a turn with no changes doesn't need is imported on first use."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from foureyes.domain.change import Base, FileChange
from foureyes.domain.errors import UsageError
from foureyes.workspace.git import GitError, disk_errors
from foureyes.workspace.history import History
from foureyes.workspace.repository import Repository
from foureyes.workspace.snapshot import snapshot, staged
from foureyes.workspace.text import path_bytes


class Workspace:
    """A git working tree, or a plain folder. Only `add_worktree` changes the user's files, index, refs or objects."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._history = History(repository)
        self.root = repository.root
        # The same for all worktrees of a repository.
        self.repository = repository.root if repository.is_plain_folder else repository.common_dir

    @classmethod
    @disk_errors()
    def open(cls, path: str | Path, state: Path) -> "Workspace":
        """The workspace that holds `path`. Its snapshots are kept under `state`."""
        return cls(Repository.find(Path(path).resolve(), state.resolve()))

    @cached_property
    def branch(self) -> str | None:
        """The branch that was checked out when this was first asked."""
        return self._history.branch()

    @property
    def head(self) -> str | None:
        """The commit that is checked out now."""
        return self._history.head().commit

    def branches_left_since(self, time: float) -> list[Base]:
        """The tips, labelled by name, of the branches with a commit since then, neither merged nor checked out."""
        return self._history.branches_left_since(time)

    def base(self, ref: str | None = None, of: str = "HEAD") -> Base:
        """The merge base of `of` with `ref`, or else with the default branch or its upstream, or else `of` itself."""
        return self._history.base(ref, of)

    def has_remote_base(self) -> bool:
        """Whether the default base is a commit that a remote is known to have."""
        return self._history.has_remote_base()

    def head_base(self) -> Base:
        """HEAD, or the empty tree before the first commit."""
        return self._history.head()

    def commit(self, rev: str) -> Base:
        return self._history.commit(rev)

    def parent(self, rev: str) -> Base:
        """The first parent, or the empty tree for a root commit."""
        return self._history.parent(rev)

    def is_ancestor(self, commit: str, of: str) -> bool:
        """A commit is its own ancestor. One that is gone is nobody's."""
        return self._history.is_ancestor(commit, of)

    def own_commit(self, old: str | None, new: str | None) -> Base | None:
        """The newest commit in `old..new` that was made here on the current branch, rather than pulled into it."""
        from foureyes.workspace.reflog import newest_own_commit

        oid = newest_own_commit(self._repository.own_git, self._history.branch(), old, new) if new else None
        return self._history.commit(oid, label=f"commit {oid[:12]}") if oid else None

    @disk_errors()
    def snapshot(self) -> str:
        """The id of the tree that `git add -A` and `git commit` would record."""
        with self._repository.storage.lock():
            return snapshot(self._repository)

    @disk_errors()
    def staged(self) -> str:
        """The id of the tree that `git commit` would record."""
        with self._repository.storage.lock():
            return staged(self._repository)

    @disk_errors()
    def has(self, tree: str) -> bool:
        """Whether the tree can still be diffed, which `git gc` or pruning may have ended."""
        from foureyes.workspace.trees import is_complete

        if not (complete := is_complete(self._repository, tree)):
            self._repository.storage.forget()
        return complete

    @disk_errors()
    def scope(self, paths: Iterable[str | Path], cwd: str | Path) -> tuple[str, ...]:
        """The user's paths, taken literally, as sorted paths from the root. Empty means everything."""
        from foureyes.workspace.scope import resolve_scope

        return resolve_scope(self._repository, paths, Path(cwd))

    @disk_errors()
    def diff(
        self, old_tree: str, new_tree: str, scope: Iterable[str] = (), limit: int | None = None
    ) -> list[FileChange]:
        """Every changed path in the scope, lock files last. Raises ChangeTooLarge past `limit` bytes of patches."""
        from foureyes.workspace.diff import diff

        return diff(self._repository, old_tree, new_tree, [path_bytes(path) for path in scope], limit)

    @disk_errors()
    def read(self, tree: str, paths: Iterable[str]) -> dict[str, bytes]:
        """The files at `paths`, but for those missing, withheld or too large. `tree` may be a commit."""
        from foureyes.workspace.trees import files_of, is_tree_path

        wanted = {name: path for path in paths if is_tree_path(name := path_bytes(path))}
        blobs = files_of(self._repository, tree, wanted)
        return {wanted[blob.path]: blob.shown for blob in blobs if isinstance(blob.shown, bytes)}

    @disk_errors()
    def newly_ignored(self, base_tree: str, tree: str) -> list[str]:
        """Paths on disk that the change makes git ignore."""
        from foureyes.workspace.ignored import newly_ignored

        return newly_ignored(self._repository, base_tree, tree)

    @contextmanager
    def checkout(self, tree: str) -> Iterator[Path]:
        """A temporary folder that holds the tree, without the files that are withheld or too large."""
        from foureyes.workspace.checkout import empty_folder, write_out

        with ExitStack() as stack:
            with disk_errors():
                folder = stack.enter_context(empty_folder())
                write_out(self._repository, tree, folder)
            yield folder

    @disk_errors()
    def credentials(self) -> list[Path]:
        """The credential files on disk, ignored ones and git's own copies too, with links resolved."""
        from foureyes.workspace.credentials import find_credentials

        return sorted(find_credentials(self._repository))

    @disk_errors()
    def redact(self, text: str) -> str:
        """The text without private keys, and without the secret values of the credential files."""
        from foureyes.workspace.credentials import find_credentials
        from foureyes.workspace.secrets import redact

        return redact(text, find_credentials(self._repository).values())

    def add_worktree(self, path: Path, branch: str) -> None:
        """Checks out HEAD at `path`, on a new branch."""
        if self.head is None:
            raise UsageError(f"A worktree starts from a commit, and {self.root} has none. Commit first.")
        if path.exists():  # git would make the branch before it noticed.
            raise UsageError(f"{path} already exists. Remove it, or choose another place for the worktree.")
        try:
            self._repository.own_git("worktree", "add", "--quiet", "-b", branch, "--", str(path.resolve()), "HEAD")
        except GitError as error:
            raise UsageError(f"The worktree for {branch!r} can't be made at {path}. {error}") from None
