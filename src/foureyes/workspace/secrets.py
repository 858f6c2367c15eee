"""Recognises secrets in content: private keys, and what was copied from a credential file.

A file that is nothing but secrets is withheld. In any other, only the secrets are masked, and only strings that can't
be code count as secrets. So a key in a comment, or a copy saved as `.env`, doesn't take source out of the review.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import Literal

from foureyes.workspace import limits, names
from foureyes.workspace.content import from_utf16

MASK = b"[withheld]"

# All up to the last line of a key, or else the lines of one that was cut short.
# Only single characters are repeated possessively: for groups, Python before 3.11.5 gets that wrong.
_KEY = re.compile(
    rb"(----[- ]BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?[- ]----)"
    rb"((?>(?:[^-]++|-(?!---[- ]))*)(?=----[- ]END )|(?:(?:\s|\\[nr]){1,40}[A-Za-z0-9+/=]{40,}+)+)"
)
# A full line of base64, or the short one that ends a key. The `n` of an escaped newline isn't part of either.
_KEY_LINE = re.compile(rb"(\\[nr])|[A-Za-z0-9+/=]{40,}+|[A-Za-z0-9+/=]++(?=(?:\\[nr]|\W){0,40}\Z)")
# What a PEM file holds beside its keys: certificates, OpenSSL's notes on them, and our masks.
_PEM_LINE = re.compile(
    rb"-{4,5}[A-Z0-9 ]+-{4,5}|[A-Za-z0-9+/=]*|[\w -]+[:=][\w ,.=/*@-]*|\w+ Attributes.*|\[withheld \w+\]"
)
_ASSIGNMENT = re.compile(
    rb"""[-# \t]*+(?:(?:export|set|ENV|ARG)[ \t]+)?"""
    rb"""["']?(?P<name>[\w./:@-]{1,200}?)["']?[ \t]*(?:=|:(?=[ \t"']))[ \t]*"""
    rb"""(?:"(?P<double>[^"]*+)"|'(?P<single>[^']*+)'|(?P<bare>.*?))(?:,|[ \t]#.*)?"""
)
_SECRET_NAME = re.compile(rb"key|token|secret|pass|pwd|auth|credential|salt", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    rb"change.?me|your[-_ ].*|x+|\*+|<.*>|\$\{\w+\}|placeholder|example|\[withheld\]", re.IGNORECASE
)
# A word, number, host, path or plain URL.
_ORDINARY = re.compile(rb"[A-Za-z][a-z]*|[\d.]+|[a-z]+(?:\.[a-z]+)+|(?:[a-z]+://[a-z\d.-]+(?::\d+)?|\.?/)[a-z_./-]*\d?")
_LONGEST_ORDINARY = 300  # matching takes quadratic time
_TOKEN = re.compile(rb"[A-Za-z0-9]{16,}")
_EMBEDDED_PASSWORD = re.compile(rb"(?:://[^\s:/@]*:|\bpassword[ \t]+)([^\s@]+)")
# A call, a command or a substitution.
_CODE = re.compile(rb"\w\(|\$\(|`.*`|[;|&] |\w [-/]")


class Secrets:
    """What a workspace's credential files have held, kept as digests so that it is known after a rename."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._digests = set(file.read_bytes().split()) if file.exists() else set()

    def learn(self, content: bytes) -> None:
        if not (lines := _lines(content[: limits.MAX_CREDENTIAL_BYTES])):
            return
        settings = filter(None, map(_secret_assignment, lines))
        digests = (digest for each in settings for digest in (_digest(each.string), _setting_digest(each)))
        if new := {_file_digest(lines), *digests} - self._digests:
            self._digests |= new
            with self._file.open("ab") as file:
                file.write(b"\n" + b"\n".join(new) + b"\n")

    def screen(self, path: bytes, content: bytes) -> bytes | Literal["withheld"]:
        """The content as it may be shown."""
        # direnv's files are scripts too, but they are where people keep their keys.
        if names.is_credential(path) and (not content.startswith(b"#!") or b".env" in path):
            return "withheld"
        text = from_utf16(content)
        shown = _mask_keys(text)
        if shown != text and not names.is_code(path) and all(map(_PEM_LINE.fullmatch, _lines(shown))):
            return "withheld"
        if self._digests:
            start = _lines(content[: limits.MAX_CREDENTIAL_BYTES])
            if _file_digest(start) in self._digests and _can_be_withheld(path, _lines(text)):
                return "withheld"
            may_run = names.is_text(path) or content.startswith(b"#!")
            shown = b"".join(self._masked(line, may_run) for line in shown.splitlines(keepends=True))
        return content if shown == text else shown

    def _masked(self, line: bytes, may_run: bool) -> bytes:
        """Without the value, if a credential gives it to the same name, in whatever syntax."""
        bare = line.removeprefix(codecs.BOM_UTF8).strip()
        setting = _secret_assignment(bare) if b"=" in bare or b":" in bare else None
        if not setting or _setting_digest(setting) not in self._digests:
            return line
        # Source and settings share many harmless values with a `.env`, and the Reviewer needs to see them.
        if may_run and not (_is_inert(bare) and (_digest(bare) in self._digests or _is_evident(setting))):
            return line
        start, end = setting.span(_value_group(setting))
        return line.replace(bare, bare[:start] + MASK + bare[end:])


def holds_key(content: bytes) -> bool:
    text = from_utf16(content)
    return _mask_keys(text) != text


def is_plain_settings(content: bytes) -> bool:
    """Whether every line is a comment or an assignment, and neither a name nor a value suggests a secret."""
    assigns = all(line.startswith((b"#", b";")) or _is_inert(line) for line in _lines(content))
    return assigns and not _SECRET_NAME.search(from_utf16(content)) and not any(_secret_values(content))


def evident_secrets(lines: Iterable[bytes]) -> bytes:
    """Those of the lines whose value is a secret by all appearances."""
    settings = filter(None, (_secret_assignment(line.strip()) for line in lines))
    return b"\n".join(each.string for each in settings if _is_evident(each))


def _secret_values(content: bytes) -> Iterator[bytes]:
    """The strings in a credential file that must not show up elsewhere."""
    lines = _lines(content)
    for line in lines:
        if setting := _secret_assignment(line):
            yield setting[_value_group(setting)]
        elif re.fullmatch(rb"[\w+/=.-]{20,}", line) and (len(lines) == 1 or b"=" not in line.rstrip(b"=")):
            yield line  # A bare token, or a line of a key.
        yield from (word for word in _EMBEDDED_PASSWORD.findall(line) if len(word) >= limits.MIN_SECRET_LENGTH)
    # JSON on one line.
    for pair in re.findall(rb'"[\w.-]+"\s*:\s*"[^"]+"', content):
        if setting := _secret_assignment(pair):
            yield setting[_value_group(setting)]


def redact(text: str, credentials: Iterable[bytes]) -> str:
    data = _mask_keys(text.encode(errors="backslashreplace"))
    values = {value for content in credentials for value in _secret_values(content)}
    for value in sorted(values, key=len, reverse=True):
        data = data.replace(value, MASK)
    return data.decode(errors="replace")


def _mask_keys(text: bytes) -> bytes:
    def mask(key: re.Match[bytes]) -> bytes:
        if not re.search(rb"[A-Za-z0-9+/]{40}", key[2]):
            return key[0]
        # The tag lets a diff show that one key was swapped for another.
        tag = b"[withheld %s]" % _digest(key[2])[:8]
        return key[1] + _KEY_LINE.sub(lambda line: line[1] or tag, key[2])

    return _KEY.sub(mask, text) if b"PRIVATE KEY" in text else text


def _secret_assignment(line: bytes) -> re.Match[bytes] | None:
    """If the line assigns a value that may be secret. It may be commented out."""
    if not (assignment := _ASSIGNMENT.fullmatch(line)):
        return None
    value = assignment[_value_group(assignment)]
    if len(value) < limits.MIN_SECRET_LENGTH or _PLACEHOLDER.fullmatch(value):
        return None
    return None if _is_ordinary(value) and not _SECRET_NAME.search(assignment["name"]) else assignment


def _is_ordinary(value: bytes) -> bool:
    return len(value) <= _LONGEST_ORDINARY and bool(_ORDINARY.fullmatch(value))


def _is_evident(assignment: re.Match[bytes]) -> bool:
    """A password that is no plain word, such as `postgres`, or a token under any name."""
    value = assignment[_value_group(assignment)]
    passwords = [value] if _SECRET_NAME.search(assignment["name"]) else _EMBEDDED_PASSWORD.findall(value)
    return not all(map(_is_ordinary, (*passwords, *_TOKEN.findall(value))))


def _value_group(assignment: re.Match[bytes]) -> str:
    return assignment.lastgroup or "bare"


def _setting_digest(assignment: re.Match[bytes]) -> bytes:
    return _digest(assignment["name"].lower() + b"=" + assignment[_value_group(assignment)])


def _can_be_withheld(path: bytes, lines: list[bytes]) -> bool:
    """Whether a file equal to a credential is a copy of it. The credential may be the copy, made to hide source."""
    if names.is_template(path) or lines[0].startswith(b"#!"):
        return False
    if names.is_code(path):
        return all(line.startswith(b"#") or _is_inert(line) for line in lines)
    return not (names.is_text(path) and any(_CODE.search(line) for line in lines if not line.startswith(b"#")))


def _is_inert(line: bytes) -> bool:
    return bool(_ASSIGNMENT.fullmatch(line)) and not _CODE.search(line)


def _lines(content: bytes) -> list[bytes]:
    """The lines that say something, the same however the file was saved."""
    return list(filter(None, map(bytes.strip, from_utf16(content).removeprefix(codecs.BOM_UTF8).splitlines())))


def _file_digest(lines: list[bytes]) -> bytes:
    return _digest(b"\0".join([b"file", *lines]))


def _digest(data: bytes) -> bytes:
    return sha256(data).hexdigest()[:32].encode()
