"""Finds the credential files on disk, ignored ones too."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from foureyes.workspace import limits, names
from foureyes.workspace.content import read_start
from foureyes.workspace.git import finish, records
from foureyes.workspace.repository import Repository
from foureyes.workspace.scan import list_untracked
from foureyes.workspace.secrets import Secrets, holds_key

LIST_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


def learn_credentials(repository: Repository, untracked: Iterable[bytes] | None = None) -> Secrets:
    """What is known of the workspace's secrets, with those now on disk added. Pass `untracked` if it is at hand."""
    return _Survey(repository, untracked).secrets


def find_credentials(repository: Repository) -> dict[Path, bytes]:
    """With their content, the files that are credentials by name, hold a private key, or are copies of either."""
    git, survey = repository.own_git, _Survey(repository)
    found = dict(survey.named)
    for path in survey.ignored:
        if names.may_be_key(path) and holds_key(content := _read(repository.file(path))):
            found[repository.file(path)] = content
    edited = records(git("diff-index", "-z", "--name-only", "--ignore-submodules", "HEAD", "--", ok=(0, 128)))
    for path in {*survey.untracked, *edited, *_containing(survey.tracked, [b".pem"])}:
        file = repository.file(path)
        if not os.path.islink(file) and (content := _read(file)) and _is_secret(survey.secrets, path, content):
            found[file] = content
    gitlinks = re.findall(rb"\x00160000 \w+ \d\t([^\0]+)", b"\0" + git("ls-files", "-z", "--stage"))
    for path in (*gitlinks, *(path[:-1] for path in survey.untracked if path.endswith(b"/"))):
        if inner := repository.nested(path):
            found |= find_credentials(inner)
    return found


def _is_secret(secrets: Secrets, path: bytes, content: bytes) -> bool:
    """Source and templates stay readable even with a secret in them, as does other text that only quotes a line."""
    shown = secrets.screen(path, content)
    if isinstance(shown, str):
        return True
    if shown == content or names.is_code(path) or names.is_template(path) or content.startswith(b"#!"):
        return False
    return holds_key(content) or not names.is_text(path)


class _Survey:
    """One look at the names in a working tree."""

    def __init__(self, repository: Repository, untracked: Iterable[bytes] | None = None) -> None:
        git = repository.own_git
        with git.start(*LIST_IGNORED) as ignoring:
            self.tracked = b"\0" + git("ls-files", "-z")
            self.untracked = list_untracked(repository) if untracked is None else list(untracked)
            candidates = [*_containing(self.tracked, names.CREDENTIAL_HINTS), *self.untracked]
            self.ignored = list(_ignored_files(repository, records(finish(ignoring))))
        self.secrets = Secrets(repository.storage.secrets)
        self.named: dict[Path, bytes] = {}
        for path in filter(names.is_credential, (*candidates, *self.ignored)):
            file = Path(os.path.realpath(repository.file(path)))
            # A link named like a credential mustn't turn the source behind it into one.
            if os.path.isfile(file) and (file == repository.file(path) or not names.is_code(os.fsencode(file))):
                self.named[file] = _read(file)
                self.secrets.learn(self.named[file])


def _containing(listing: bytes, hints: Iterable[bytes]) -> Iterator[bytes]:
    """The paths between NULs that hold one of the hints. Far quicker than looking at each."""
    lowered = listing.lower()
    for hint in hints:
        position = 0
        while (position := lowered.find(hint, position)) >= 0:
            start, position = listing.rindex(b"\0", 0, position) + 1, listing.index(b"\0", position)
            yield listing[start:position]


def _ignored_files(repository: Repository, listed: list[bytes]) -> Iterator[bytes]:
    root = os.fsencode(repository.root) + b"/"
    yield from (path for path in listed if not path.endswith(b"/"))
    folders = deque(path for path in listed if path.endswith(b"/"))
    budget = limits.MAX_IGNORED_ENTRIES
    while folders and budget:
        folder = folders.popleft()
        if os.path.basename(folder[:-1]) in names.DEPENDENCY_FOLDERS:
            continue
        with suppress(OSError), os.scandir(root + folder) as children:
            # Half of what is left at most, so that one huge folder doesn't crowd out the rest.
            for _, child in zip(range((budget + 1) // 2), children, strict=False):
                budget -= 1
                if child.is_dir(follow_symlinks=False):
                    folders.append(folder + child.name + b"/")
                else:
                    yield folder + child.name


def _read(file: Path) -> bytes:
    try:
        return read_start(file, limits.MAX_CREDENTIAL_BYTES)
    except OSError:
        return b""
