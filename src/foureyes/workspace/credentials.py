"""Finds the credential files on disk, ignored ones too."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from foureyes.workspace import limits, names
from foureyes.workspace.content import read_start
from foureyes.workspace.entries import Delta, parse_deltas
from foureyes.workspace.git import finish, records
from foureyes.workspace.history import History
from foureyes.workspace.index import IndexFacts, index_facts
from foureyes.workspace.repository import Repository
from foureyes.workspace.scan import LIST_UNTRACKED, list_untracked
from foureyes.workspace.secrets import Secrets, evident_secrets, holds_key, is_plain_settings

LIST_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
_RAW = ("-z", "--raw", "--no-renames", "--ignore-submodules")
# In git's settings: a URL with a password or a token for a user name, a CI checkout's header, or a tool's token.
_GIT_LOGIN = re.compile(
    rb"https?://(?:[^\s:/@]*:[^\s/@]+|[\w-]{32,}|(?=[\w-]*\d)[\w-]{20,})@"
    rb"|extraheader\s*=\s*\"?authorization|(?:token|password|smtppass)\s*=",
    re.IGNORECASE,
)


class Survey:
    """One look at the names in a working tree, which learns the secrets of those that are a credential's."""

    def __init__(self, repository: Repository, paths: Iterable[bytes], ignored: Iterable[bytes]) -> None:
        self.ignored = list(ignored)
        self.secrets = Secrets(repository.storage.secrets)
        self.named: dict[Path, bytes] = {}
        for path in filter(names.is_credential, (*paths, *self.ignored)):
            file = Path(os.path.realpath(repository.file(path)))
            # A link named like a credential mustn't turn the source behind it into one.
            if os.path.isfile(file) and (file == repository.file(path) or not names.is_code(os.fsencode(file))):
                self.named[file] = _read(file)
                self.secrets.learn(self.named[file])
        # Most of what these hold is also in source, so nothing is learned from them.
        for file in map(repository.file, filter(names.is_private_if_ignored, self.ignored)):
            if os.path.isfile(file) and not os.path.islink(file):
                self.named.setdefault(file, evident_secrets(_read(file).splitlines()))


@contextmanager
def surveying(repository: Repository, facts: IndexFacts) -> Iterator[Callable[[Iterable[bytes]], Survey]]:
    """Lists the ignored files while the block runs. Yields the way to finish, given the untracked ones."""
    with repository.own_git.start(*LIST_IGNORED) as listing:
        yield lambda untracked: Survey(
            repository, [*facts.suspects, *untracked], _ignored_files(repository, records(finish(listing)))
        )


def learn_credentials(repository: Repository, tree: str) -> Secrets:
    """What is known of the workspace's secrets, with those on disk added, before `tree` is shown."""
    _in_main_worktree(repository)
    if tree == repository.surveyed_tree:
        return Secrets(repository.storage.secrets)
    with surveying(repository, _facts(repository)) as survey:
        return survey(list_untracked(repository)).secrets


def find_credentials(repository: Repository) -> dict[Path, bytes]:
    """The files to hide from the Reviewer, with the content from which to learn what to redact."""
    return _in_main_worktree(repository) | _in_worktree(repository)


def _in_main_worktree(repository: Repository) -> dict[Path, bytes]:
    """A linked worktree has no copy of the untracked credentials, but its `.git` says where they are."""
    if not (main := repository.main_worktree()):
        return {}
    with main.own_git.start(*LIST_IGNORED) as listing:
        untracked = records(main.own_git(*LIST_UNTRACKED))  # however many: they aren't under review
        named = Survey(main, untracked, _ignored_files(main, records(finish(listing)), in_checkouts=False)).named
    return {file: content for file, content in named.items() if not file.is_relative_to(repository.root)}


def _in_worktree(repository: Repository) -> dict[Path, bytes]:
    """The files that are credentials by name, hold a private key, or hold a copy of either.

    git's own files count too: settings that hold a login, and the loose objects of credentials that were added.
    """
    git, facts = repository.own_git, _facts(repository)
    with surveying(repository, facts) as finish_survey, git.start("diff-files", *_RAW) as comparing:
        base = History(repository).base_or_head()
        with git.start("diff-index", *_RAW, "--cached", base.tree, "--") as comparing_index:
            untracked = list_untracked(repository)
            deltas = parse_deltas(finish(comparing_index)) + parse_deltas(finish(comparing))
        survey = finish_survey(untracked)

    found, changed = dict(survey.named), {delta.path for delta in deltas}
    ignored = set(filter(names.may_be_key, survey.ignored))
    for path in {*untracked, *ignored, *changed, *facts.suspects, *facts.assumed_unchanged}:
        file = repository.file(path)
        if not os.path.islink(file) and (content := _read(file)):
            if path in facts.suspects and path not in changed and is_plain_settings(content):
                found.pop(file, None)  # Such as most `.npmrc`. Denying a tracked file breaks a bare `git diff`.
            elif (secret := _secret_part(survey.secrets, path, content)) is not None:
                found.setdefault(file, secret)
            elif path in ignored and holds_key(content):
                found[file] = content
    found |= dict.fromkeys(_loose_objects(repository, facts, deltas, found), b"")
    if _GIT_LOGIN.search(content := _read(settings := repository.common_dir / "config")):
        found[settings] = b"\n".join(filter(_GIT_LOGIN.search, content.splitlines()))
    for path in (*facts.gitlinks, *(path[:-1] for path in untracked if path.endswith(b"/"))):
        if inner := repository.nested(path):
            found |= _in_worktree(inner)
    return found


def _facts(repository: Repository) -> IndexFacts:
    with repository.storage.lock():
        return index_facts(repository)


def _loose_objects(
    repository: Repository, facts: IndexFacts, deltas: list[Delta], found: dict[Path, bytes]
) -> Iterator[Path]:
    """Where git keeps the credentials that were staged or committed here, until it packs them."""
    held = [entry for path, entry in facts.suspects.items() if found.get(repository.file(path))]
    for delta in deltas:
        if names.is_credential(delta.path) or repository.file(delta.path) in found:
            held += filter(None, (delta.old, delta.new))
    files = (repository.common_dir / "objects" / entry.oid[:2] / entry.oid[2:] for entry in held)
    return filter(os.path.exists, files)


def _secret_part(secrets: Secrets, path: bytes, content: bytes) -> bytes | None:
    """The lines whose values must be redacted, or None if the file may be read. Source may, even with a secret."""
    shown = secrets.screen(path, content)
    if isinstance(shown, str):
        return content
    if shown == content or names.is_code(path) or content.startswith(b"#!"):
        return None
    if holds_key(content) or not (names.is_text(path) or names.is_template(path)):
        return content
    return evident_secrets(set(content.splitlines()) - set(shown.splitlines())) or None


def _ignored_files(repository: Repository, listed: list[bytes], in_checkouts: bool = True) -> Iterator[bytes]:
    root = os.fsencode(repository.root) + b"/"
    yield from (path for path in listed if not path.endswith(b"/"))
    folders = deque(path for path in listed if path.endswith(b"/"))
    budget = limits.MAX_IGNORED_ENTRIES
    while folders and budget:
        folder = folders.popleft()
        if names.is_dependency_folder(os.path.basename(folder[:-1])):
            continue
        if not in_checkouts and os.path.lexists(root + folder + b".git"):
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
