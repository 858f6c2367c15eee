"""Finds the repository that a folder belongs to, or gives the folder a private one."""

import hashlib
import os
from pathlib import Path

from foureyes.domain.errors import UsageError
from foureyes.workspace.git import Git, GitError
from foureyes.workspace.storage import Storage

_QUESTIONS = ("--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format")
# For an index of our own: one plain file, with nothing written beside the user's.
_PRIVATE_INDEX = (
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "index.sparse=false",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "core.bigFileThreshold=512m",  # Objects stay loose, which pruning relies on.
)


class Repository:
    """A working tree and its git directory.

    `git` writes objects to our storage and reads the repository's too. `own_git` is the repository as the user has it.
    """

    def __init__(self, root: Path, git_dir: Path, common_dir: Path, hash_name: str, storage: Storage) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = common_dir
        self.storage = storage
        self.index = git_dir / "index"
        self.is_plain_folder = git_dir.parent == storage.folder
        self._hash_name = hash_name
        self.empty_tree = self.object_id(b"tree 0\0")
        self.own_git = Git(root, {"GIT_DIR": git_dir, "GIT_WORK_TREE": root})
        self.git = self.writing_to(storage.objects)
        # The latest snapshot, if taking it included a search for credentials.
        self.surveyed_tree: str | None = None

    @classmethod
    def find(cls, path: Path, state: Path) -> "Repository":
        if not path.is_dir():
            raise UsageError(f"{path} is not a folder. Name the folder that holds the work.")
        git = Git(path)
        git_dir, work_tree = os.environ.get("GIT_DIR"), os.environ.get("GIT_WORK_TREE")
        # Hooks get GIT_DIR alone, which would make git take any folder for the top of the working tree.
        if git_dir and work_tree and path.is_relative_to(Path(work_tree).resolve()):
            git = git.using(GIT_DIR=Path(git_dir).resolve(), GIT_WORK_TREE=Path(work_tree).resolve())
        if found := _discover(git, path):
            return cls(*found, Storage.open(state, found[0]))
        return cls._plain_folder(path, Storage.open(state, path))

    @classmethod
    def _plain_folder(cls, root: Path, storage: Storage) -> "Repository":
        git_dir = storage.folder / "git"
        if not git_dir.exists():
            with storage.scratch() as scratch:
                Git(scratch)("init", "--quiet", "--template=", "--object-format=sha1")
                try:
                    (scratch / ".git").rename(git_dir)
                except OSError:
                    if not git_dir.exists():  # Otherwise another first run was quicker.
                        raise
        return cls(root, git_dir, git_dir, "sha1", storage)

    def nested(self, path: bytes) -> "Repository | None":
        """The submodule or nested repository at `path`, if anything is there."""
        folder = self.file(path)
        if not folder.is_dir() or folder.resolve() != folder or not any(folder.iterdir()):
            return None
        found = _discover(Git(folder), folder) if (folder / ".git").exists() else None
        # git overlooks files that are put in the folder of a submodule that isn't checked out.
        inner = Repository(*found, self.storage) if found and found[0] == folder else None
        inner = inner or self._plain_folder(folder, self.storage)
        if inner.empty_tree != self.empty_tree:
            raise UsageError(f"{folder} uses another hash function than {self.root}. Add it to .gitignore.")
        return inner

    def main_worktree(self) -> "Repository | None":
        """The checkout from which this one was linked, if any."""
        if self.git_dir == self.common_dir or self.common_dir.name != ".git":
            return None
        return Repository(self.common_dir.parent, self.common_dir, self.common_dir, self._hash_name, self.storage)

    def is_worktree_of(self, other: "Repository") -> bool:
        """Whether `git worktree add` made this from `other`. A `.git` file that merely points there isn't enough."""
        link = self.git_dir / "gitdir"
        if self.common_dir != other.common_dir or not link.is_file():
            return False
        return (self.git_dir / os.fsdecode(link.read_bytes().rstrip(b"\r\n"))).resolve() == self.root / ".git"

    def object_id(self, data: bytes) -> str:
        return hashlib.new(self._hash_name, data, usedforsecurity=False).hexdigest()

    def file(self, path: bytes) -> Path:
        return self.root / os.fsdecode(path)

    def writing_to(self, objects: Path) -> Git:
        others = [folder for folder in (self.storage.objects, self.common_dir / "objects") if folder != objects]
        # Quoted, since a path may hold the separator.
        quoted = ('"' + str(folder).replace("\\", "\\\\").replace('"', '\\"') + '"' for folder in others)
        alternates = os.pathsep.join(quoted)
        return self.own_git.using(GIT_OBJECT_DIRECTORY=objects, GIT_ALTERNATE_OBJECT_DIRECTORIES=alternates)

    def with_index(self, index: Path) -> Git:
        return self.git.using(*_PRIVATE_INDEX, GIT_INDEX_FILE=index)

    def index_to_commit(self) -> Path:
        """The index that a commit would use: in a hook of this repository, the one that git names."""
        if not (named := os.environ.get("GIT_INDEX_FILE")):
            return self.index
        index = (self.root / named).resolve()
        in_another_repository = (index.parent / "HEAD").exists() and index.parent != self.git_dir
        return self.index if in_another_repository or not index.exists() else index


def _discover(git: Git, path: Path) -> tuple[Path, Path, Path, str] | None:
    try:
        answers = git("rev-parse", "--path-format=absolute", *_QUESTIONS).split(b"\n")[:-1]
    except GitError as error:
        if "not a git repository (or any" in str(error):
            return None
        if "must be run in a work tree" in str(error):
            raise UsageError(
                f"{path} is in a bare repository or a .git folder, which has no working tree. Run this in a checkout."
            ) from None
        # For dubious ownership, git's own message has the remedy.
        raise UsageError(f"The repository at {path} can't be opened. {error}") from None
    if answers[0] == b"--path-format=absolute":
        raise UsageError("This git is too old. Install git 2.31 or later.")
    if len(answers) != len(_QUESTIONS):  # A path holds a newline.
        answers = [git("rev-parse", "--path-format=absolute", question)[:-1] for question in _QUESTIONS]
    root, git_dir, common_dir = (Path(os.fsdecode(answer)).resolve() for answer in answers[:3])
    return root, git_dir, common_dir, answers[3].decode()
