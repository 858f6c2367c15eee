"""Runs git, with no hook, prompt or inherited stdin, and turns its failures into errors for the user."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from foureyes.domain.errors import FoureyesError, UsageError
from foureyes.workspace import limits
from foureyes.workspace.text import as_text

# What a git hook or a shell may have set, and what would send git elsewhere or alter its output.
_OVERRIDDEN = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_ATTR_SOURCE",
    "GIT_COMMON_DIR",
    "GIT_DIFF_OPTS",
    "GIT_DIR",
    "GIT_EXTERNAL_DIFF",
    "GIT_FLUSH",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_TRACE",
    "GIT_WORK_TREE",
)
_ENVIRONMENT = {
    "LC_ALL": "C",  # Failures are recognised by their English text.
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
}
_SETTINGS = (f"core.hooksPath={os.devnull}", "core.fsmonitor=")
_DISK_FAILURES = ("No space left", "quota exceeded", "Read-only file system", "insufficient permission", "diskspace")
_DISK_REMEDY = "Free some space or fix the permissions, or point FOUREYES_HOME at a folder that can be written."


class GitError(FoureyesError):
    """A git command failed. The message quotes it."""


class Git:
    """A way to run git: a folder, and the variables and settings that say which repository is meant."""

    def __init__(self, folder: Path, variables: Mapping[str, str | Path] = {}, settings: tuple[str, ...] = ()) -> None:
        self._folder = folder
        self._variables = variables
        self._settings = settings

    def using(self, *settings: str, **variables: str | Path) -> "Git":
        return Git(self._folder, {**self._variables, **variables}, self._settings + settings)

    def __call__(self, *args: str | bytes, stdin: bytes = b"", ok: Container[int] = (0,)) -> bytes:
        with self.start(*args) as process:
            return finish(process, stdin, ok)

    def line(self, *args: str | bytes, stdin: bytes = b"", ok: Container[int] = (0,)) -> str:
        return as_text(self(*args, stdin=stdin, ok=ok)).removesuffix("\n")

    @contextmanager
    def start(self, *args: str | bytes) -> Iterator["subprocess.Popen[bytes]"]:
        """A running git, on pipes. It is killed if it still runs at the end of the block."""
        environment = {name: value for name, value in os.environ.items() if name not in _OVERRIDDEN}
        environment |= _ENVIRONMENT | {name: str(value) for name, value in self._variables.items()}
        options = [part for setting in _SETTINGS + self._settings for part in ("-c", setting)]
        command = [git_program(), "-C", str(self._folder), *options, *map(os.fsdecode, args)]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, stderr=pipe) as process:
            try:
                yield process
            except KeyboardInterrupt:
                _kill_with_filters(process)
                raise
            finally:
                process.kill()


def git_program() -> str:
    """Given a bare name, Windows looks first in the current folder, which may hold the change under review."""
    name = "git.exe" if os.name == "nt" else "git"
    for folder in filter(os.path.isabs, os.get_exec_path()):
        if os.path.isfile(program := os.path.join(folder, name)) and os.access(program, os.X_OK):
            return program
    raise UsageError("git was not found on PATH. Install git 2.31 or later.")


def finish(process: "subprocess.Popen[bytes]", stdin: bytes = b"", ok: Container[int] = (0,)) -> bytes:
    """The output of a started git, once it has succeeded."""
    return finish_with_warnings(process, stdin, ok)[0]


def finish_with_warnings(
    process: "subprocess.Popen[bytes]", stdin: bytes = b"", ok: Container[int] = (0,)
) -> tuple[bytes, bytes]:
    # Not `communicate(timeout=)`, which polls for the exit and so slows every command.
    deadline = threading.Timer(limits.GIT_SECONDS, _kill_with_filters, [process])
    began = time.monotonic()
    deadline.start()
    try:
        output, errors = process.communicate(stdin)
    finally:
        deadline.cancel()
    if time.monotonic() - began >= limits.GIT_SECONDS:
        raise FoureyesError(
            f"git did not finish within {limits.GIT_SECONDS} seconds. See whether `git status` does: a named pipe "
            "called .gitignore or .gitattributes, or a filter that waits for input, holds it up for ever."
        )
    if process.returncode not in ok:
        message = as_text(errors).strip()[-2000:] or _ending(process.returncode)
        remedy = f"\n{_DISK_REMEDY}" if any(failure in message for failure in _DISK_FAILURES) else ""
        raise GitError(f"git failed: {message}{remedy}")
    return output, errors


def _ending(code: int) -> str:
    return f"exit status {code}" if code > 0 else f"signal {-code}, {signal.strsignal(-code)}"


def _kill_with_filters(process: "subprocess.Popen[bytes]") -> None:
    """A filter would outlive git, and hold its stderr open."""
    import psutil

    filters = []
    with suppress(psutil.Error):
        filters = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
    process.kill()
    for each in filters:
        with suppress(psutil.Error):
            each.kill()


def terminated(records: Iterable[bytes]) -> bytes:
    """Input for a command that was given `-z`."""
    return b"".join(record + b"\0" for record in records)


def records(output: bytes) -> list[bytes]:
    """The output of a command that was given `-z`."""
    return output.split(b"\0")[:-1]


@contextmanager
def disk_errors() -> Iterator[None]:
    """Turns a full, read-only or forbidden disk into an error for the user."""
    try:
        yield
    except OSError as error:
        where = f" at {as_text(os.fsencode(error.filename))}" if isinstance(error.filename, str | bytes) else ""
        raise FoureyesError(f"{error.strerror or error}{where}. {_DISK_REMEDY}") from error
