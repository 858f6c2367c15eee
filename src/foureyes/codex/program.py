"""The command line of an App Server. Imports little, so that a program can start Codex before its other imports."""

from __future__ import annotations

import os

from foureyes.codex.hello import HELLO_LINE
from foureyes.codex.locate import WINDOWS, find_codex
from foureyes.process.launching import Command, Launch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    Program = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None

# Codex takes a little over 2 s to exit when one of its own children ignores the end of its input.
GRACE = 3.0

_DEFAULTS = {
    # With plugins on, Codex calls GitHub and ChatGPT when it starts.
    "features.plugins": False,
    # Otherwise Codex waits for the network for ever.
    "features.unbounded_connection_retries": False,
    # Otherwise a closed thread stays loaded, and locked against other processes, for a minute.
    "thread_unload_delay_secs": 0,
}
# Paths that Codex would otherwise take as relative to its own folder, and not to ours.
_PATH_VARIABLES = ("CODEX_HOME", "CODEX_SQLITE_HOME", "CODEX_CA_CERTIFICATE", "SSL_CERT_FILE")
# TOML allows a plain %, but a .cmd launcher can't be given one.
_TOML_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(0x20), 0x7F, *b'"\\%')}


def app_server_argv(command: Program = None, config: Mapping[str, object] | None = None) -> list[str]:
    """`command`, which is looked up unless it is a list, then `app-server` and a `-c` flag for each setting."""
    if command is None or isinstance(command, str | os.PathLike):
        command = find_codex(None if command is None else os.fspath(command))
    if not command:
        raise ValueError("`command` must begin with the program to run.")
    program, *arguments = map(str, command)
    if os.path.dirname(program):
        program = os.path.abspath(program)
    flags = [f"{key}={_toml(value)}" for key, value in {**_DEFAULTS, **(config or {})}.items()]
    return [program, *arguments, "app-server", *(word for flag in flags for word in ("-c", flag))]


def app_server_command(argv: list[str], env: Mapping[str, str] | None) -> Command:
    """Run `argv` outside any project: Codex applies the `.codex/config.toml` of its own folder to the whole process."""
    env = dict(os.environ if env is None else env)
    env |= {name: os.path.abspath(env[name]) for name in _PATH_VARIABLES if env.get(name)}
    folder = os.environ["SYSTEMROOT"] if WINDOWS else "/"
    return Command(argv, folder, env, GRACE, merge_stderr=False, first_input=HELLO_LINE)


def launch_codex(
    command: Program = None, *, env: Mapping[str, str] | None = None, config: Mapping[str, object] | None = None
) -> Launch:
    """Begin to start Codex, with no event loop. `Codex(..., launched=this)` with the same arguments takes it over."""
    return Launch(app_server_command(app_server_argv(command, config), env))


def _toml(value: object) -> str:
    match value:
        case bool() | int() | float():
            return str(value).lower()
        case str() | os.PathLike():
            return f'"{os.fspath(value).translate(_TOML_ESCAPES)}"'
        case list() | tuple():
            return f"[{','.join(map(_toml, value))}]"
        case dict():
            return f"{{{','.join(f'{_toml(key)}={_toml(item)}' for key, item in value.items())}}}"
    raise TypeError(f"{value!r} can't be a Codex setting. Use text, a number, a boolean, a list or a dict.")
