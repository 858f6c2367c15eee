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
from foureyes.workspace.assignments import CODE, EMBEDDED_PASSWORD, SECRET_NAME, Assignment, is_inert, secret_assignment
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


class Secrets:
    """What a workspace's credential files have held, kept as digests so that it is known after a rename."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._digests = set(file.read_bytes().split()) if file.exists() else set()

    def learn(self, content: bytes) -> None:
        if not (lines := _lines(content[: limits.MAX_CREDENTIAL_BYTES])):
            return
        settings = filter(None, map(secret_assignment, lines))
        digests = (digest for each in settings for digest in (_digest(each.line), _setting_digest(each)))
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
        setting = secret_assignment(bare)
        if not setting or _setting_digest(setting) not in self._digests:
            return line
        # Source and settings share many harmless values with a `.env`, and the Reviewer needs to see them.
        if may_run and not (is_inert(bare) and (_digest(bare) in self._digests or setting.is_evident_secret)):
            return line
        return line.replace(bare, setting.with_value(MASK))


def holds_key(content: bytes) -> bool:
    text = from_utf16(content)
    return _mask_keys(text) != text


def is_plain_settings(content: bytes) -> bool:
    """Whether every line is a comment or an assignment, and neither a name nor a value suggests a secret."""
    assigns = all(line.startswith((b"#", b";")) or is_inert(line) for line in _lines(content))
    return assigns and not SECRET_NAME.search(from_utf16(content)) and not any(_secret_values(content))


def evident_secrets(lines: Iterable[bytes]) -> bytes:
    """Those of the lines whose value is a secret by all appearances."""
    settings = filter(None, (secret_assignment(line.strip()) for line in lines))
    return b"\n".join(each.line for each in settings if each.is_evident_secret)


def _secret_values(content: bytes) -> Iterator[bytes]:
    """The strings in a credential file that must not show up elsewhere."""
    lines = _lines(content)
    for line in lines:
        if setting := secret_assignment(line):
            yield setting.value
        elif re.fullmatch(rb"[\w+/=.-]{20,}", line) and (len(lines) == 1 or b"=" not in line.rstrip(b"=")):
            yield line  # A bare token, or a line of a key.
        yield from (word for word in EMBEDDED_PASSWORD.findall(line) if len(word) >= limits.MIN_SECRET_LENGTH)
    # JSON on one line.
    for pair in re.findall(rb'"[\w.-]+"\s*:\s*"[^"]+"', content):
        if setting := secret_assignment(pair):
            yield setting.value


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


def _setting_digest(assignment: Assignment) -> bytes:
    return _digest(assignment.name.lower() + b"=" + assignment.value)


def _can_be_withheld(path: bytes, lines: list[bytes]) -> bool:
    """Whether a file equal to a credential is a copy of it. The credential may be the copy, made to hide source."""
    if names.is_template(path) or lines[0].startswith(b"#!"):
        return False
    if names.is_code(path):
        return all(line.startswith(b"#") or is_inert(line) for line in lines)
    return not (names.is_text(path) and any(CODE.search(line) for line in lines if not line.startswith(b"#")))


def _lines(content: bytes) -> list[bytes]:
    """The lines that say something, the same however the file was saved."""
    return list(filter(None, map(bytes.strip, from_utf16(content).removeprefix(codecs.BOM_UTF8).splitlines())))


def _file_digest(lines: list[bytes]) -> bytes:
    return _digest(b"\0".join([b"file", *lines]))


def _digest(data: bytes) -> bytes:
    return sha256(data).hexdigest()[:32].encode()
