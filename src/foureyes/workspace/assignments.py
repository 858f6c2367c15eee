"""Reads a line that gives a name a value, in the syntax of a `.env`, a shell, YAML or JSON, and judges that value."""

import re

import msgspec

from foureyes.workspace import limits

SECRET_NAME = re.compile(rb"key|token|secret|pass|pwd|auth|credential|salt", re.IGNORECASE)
EMBEDDED_PASSWORD = re.compile(rb"(?:://[^\s:/@]*:|\bpassword[ \t]+)([^\s@]+)")
# A call, a command or a substitution.
CODE = re.compile(rb"\w\(|\$\(|`.*`|[;|&] |\w [-/]")

_ASSIGNMENT = re.compile(
    rb"""[-# \t]*+(?:(?:export|set|ENV|ARG)[ \t]+)?"""
    rb"""["']?(?P<name>[\w./:@-]{1,200}?)["']?[ \t]*(?:=|:(?=[ \t"']))[ \t]*"""
    rb"""(?:"(?P<double>[^"]*+)"|'(?P<single>[^']*+)'|(?P<bare>.*?))(?:,|[ \t]#.*)?"""
)
_PLACEHOLDER = re.compile(
    rb"change.?me|your[-_ ].*|x+|\*+|<.*>|\$\{\w+\}|placeholder|example|\[withheld\]", re.IGNORECASE
)
# A word, number, host, path or plain URL.
_ORDINARY = re.compile(rb"[A-Za-z][a-z]*|[\d.]+|[a-z]+(?:\.[a-z]+)+|(?:[a-z]+://[a-z\d.-]+(?::\d+)?|\.?/)[a-z_./-]*\d?")
_LONGEST_ORDINARY = 300  # matching takes quadratic time
_TOKEN = re.compile(rb"[A-Za-z0-9]{16,}")


class Assignment(msgspec.Struct, frozen=True, gc=False):
    line: bytes
    name: bytes
    value: bytes
    start: int  # of the value

    @property
    def is_evident_secret(self) -> bool:
        """A password that is no plain word, as `postgres` is, or a token under any name."""
        passwords = [self.value] if SECRET_NAME.search(self.name) else EMBEDDED_PASSWORD.findall(self.value)
        return not all(map(_is_ordinary, (*passwords, *_TOKEN.findall(self.value))))

    def with_value(self, value: bytes) -> bytes:
        return self.line[: self.start] + value + self.line[self.start + len(self.value) :]


def secret_assignment(line: bytes) -> Assignment | None:
    """If the line assigns a value that may be secret. It may be commented out."""
    if not ((b"=" in line or b":" in line) and (found := _ASSIGNMENT.fullmatch(line))):
        return None
    group = found.lastgroup or "bare"
    name, value = found["name"], found[group]
    if len(value) < limits.MIN_SECRET_LENGTH or _PLACEHOLDER.fullmatch(value):
        return None
    if _is_ordinary(value) and not SECRET_NAME.search(name):
        return None
    return Assignment(line, name, value, found.start(group))


def is_inert(line: bytes) -> bool:
    """Whether the line is an assignment that runs nothing."""
    return bool(_ASSIGNMENT.fullmatch(line)) and not CODE.search(line)


def _is_ordinary(value: bytes) -> bool:
    return len(value) <= _LONGEST_ORDINARY and bool(_ORDINARY.fullmatch(value))
