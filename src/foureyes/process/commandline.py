"""From argv to the one string that Windows gives a new process."""

import errno
import os
import re
import subprocess

BATCH_SUFFIXES = (".bat", ".cmd")
PROGRAM_SUFFIXES = (".com", ".exe", *BATCH_SUFFIXES)


def find_program(name: str, cwd: str | None, path: str) -> str:
    """The file that `name` means. Unlike Windows, never look in the current folder: it may hold an untrusted change."""
    folders = [cwd or ""] if os.path.dirname(name) else filter(os.path.isabs, path.replace('"', "").split(os.pathsep))
    suffixes = [""] if name.lower().endswith(PROGRAM_SUFFIXES) else PROGRAM_SUFFIXES
    for folder in folders:
        for suffix in suffixes:
            if os.path.isfile(candidate := os.path.join(folder, name + suffix)):
                return os.path.abspath(candidate)
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)


def command_line(program: str, arguments: list[str], system_root: str) -> tuple[str, str]:
    """The executable to start, and its command line."""
    if not program.lower().endswith(BATCH_SUFFIXES):
        return program, subprocess.list2cmdline([program, *arguments])
    words = " ".join(map(_quote_for_cmd, [program, *arguments]))
    return os.path.join(system_root, "System32", "cmd.exe"), f'cmd.exe /d /v:off /s /c "{words}"'


def _quote_for_cmd(argument: str) -> str:
    """Keep an argument text both for cmd.exe and for the program that the script passes it to."""
    # Even within quotes, cmd.exe expands %NAME% and ends the command at a line break.
    if re.search(r"[%\r\n]", argument):
        raise ValueError(
            f"A .cmd or .bat file can't safely be given a % or a line break, as in {argument!r}. "
            "Run the program that it launches instead."
        )
    if re.fullmatch(r"[A-Za-z0-9_.:-]+", argument):
        return argument
    # A doubled quote leaves cmd.exe inside quotes, where & | < > ^ are plain. Backslashes count only before a quote.
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", argument).replace('"', '""') + '"'
