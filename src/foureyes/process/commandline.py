"""From argv to the one string that Windows gives a new process."""

import errno
import os
import re
import subprocess

BATCH_SUFFIXES = (".bat", ".cmd")
PROGRAM_SUFFIXES = (".com", ".exe", *BATCH_SUFFIXES)
# cmd.exe expands %NAME% even in quotes, but never twice. So a percent sign reaches it as this variable.
PERCENT = "FOUREYES_PERCENT"


def find_program(name: str, cwd: str | None, path: str) -> str:
    """The file that `name` means. Unlike Windows, never look in the current folder: it may hold an untrusted change."""
    folders = [cwd or ""] if os.path.dirname(name) else filter(os.path.isabs, path.replace('"', "").split(os.pathsep))
    suffixes = [""] if name.lower().endswith(PROGRAM_SUFFIXES) else PROGRAM_SUFFIXES
    for folder in folders:
        for suffix in suffixes:
            if os.path.isfile(candidate := os.path.join(folder, name + suffix)):
                return os.path.abspath(candidate)
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)


def command_line(program: str, arguments: list[str], system_root: str) -> tuple[str, str, dict[str, str]]:
    """The executable to start, its command line, and the variables that the line needs."""
    if not program.lower().endswith(BATCH_SUFFIXES):
        return program, subprocess.list2cmdline([program, *arguments]), {}
    shell = os.path.join(system_root, "System32", "cmd.exe")
    words = " ".join(map(_quote_for_cmd, [program, *arguments]))
    return shell, f'cmd.exe /d /v:off /s /c "{words}"', {PERCENT: "%"}


def _quote_for_cmd(argument: str) -> str:
    """Keep an argument text both for cmd.exe and for the program that the script passes it to."""
    if "\n" in argument or "\r" in argument:
        raise ValueError("a .cmd or .bat file can't be given an argument with a line break")
    if re.fullmatch(r"[A-Za-z0-9_./:-]+", argument):
        return argument
    # A doubled quote leaves cmd.exe inside quotes, where & | < > ^ are plain. Backslashes count only before a quote.
    escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", argument).replace('"', '""')
    return '"' + escaped.replace("%", f"%{PERCENT}%") + '"'
