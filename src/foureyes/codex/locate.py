"""Which Codex to run."""

import os

from foureyes.codex.errors import CodexNotFound

INSTALL = "npm install -g @openai/codex"
WINDOWS = os.name == "nt"


def find_codex(setting: str | None = None) -> list[str]:
    """The command for `setting` if it is given, else for `codex` on PATH, else for the embedded Codex.

    The setting is a program's name or path, which arguments may follow.
    """
    if setting and setting.strip():
        return _named(setting)
    if program := _which("codex"):
        return [program]
    try:
        from codex_cli_bin import bundled_codex_path

        return [str(bundled_codex_path())]
    except (ImportError, FileNotFoundError):
        raise CodexNotFound(f"Codex is not on PATH, and the embedded one is missing. Run `{INSTALL}`.") from None


def _named(setting: str) -> list[str]:
    if program := _which(setting):
        return [program]
    import shlex

    try:
        name, *arguments = shlex.split(setting.replace("\\", "\\\\") if WINDOWS else setting)
    except ValueError as error:
        raise CodexNotFound(f"The Codex command {setting!r} can't be read: {error}. Correct the setting.") from None
    if program := _which(name):
        return [program, *arguments]
    raise CodexNotFound(
        f"The Codex command {setting!r} names no program that can be run. Correct the setting, or remove it."
    )


def _which(name: str) -> str | None:
    name = os.path.expanduser(name)
    # Only PATH's absolute folders count: the working directory may be the very change that is under review.
    folders = [""] if os.path.dirname(name) else filter(os.path.isabs, os.get_exec_path())
    # npm puts a shell script named `codex` beside `codex.cmd`, and Windows can run only the second.
    suffixes = (".exe", ".cmd", ".bat") if WINDOWS and not os.path.splitext(name)[1] else ("",)
    candidates = (os.path.abspath(os.path.join(folder, name + suffix)) for folder in folders for suffix in suffixes)
    return next((path for path in candidates if os.path.isfile(path) and os.access(path, os.X_OK)), None)
