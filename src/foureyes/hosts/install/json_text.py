"""Edit JSON as data, and keep the text of every value that the edit didn't touch."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from foureyes.hosts.install.files import File

Object = dict[str, Any]
Container = TypeVar("Container", dict[str, Any], list[Any])

_decoder = json.JSONDecoder()
_PUNCTUATION = re.compile(r"[\s,:]*")


def json_file(path: Path, change: Callable[[Object], None], our_part: Callable[[Object], Object]) -> File:
    def show(text: str) -> str:
        part = {key: value for key, value in our_part(load(text)).items() if value}
        return json.dumps(part, indent=2, ensure_ascii=False) if part else ""

    return File(path, lambda text: edit(text, change), show)


def load(text: str) -> Object:
    document = json.loads(text) if text.strip() else {}
    if not isinstance(document, dict):
        raise ValueError("it must hold a JSON object")
    return document


def child(parent: Object, key: str, kind: type[Container]) -> Container:
    """A copy of the container under `key`, which is empty if there is none."""
    value = parent.get(key, kind())
    if not isinstance(value, kind):
        raise ValueError(f"{key!r} must be a {'list' if kind is list else 'table of settings'}")
    return kind(value)


def put(parent: Object, key: str, container: Object | list[Any]) -> None:
    """Store a changed copy of a container, or remove the key if the change emptied it."""
    if container:
        parent[key] = container
    elif parent.get(key):
        del parent[key]


def edit(text: str, change: Callable[[Object], None]) -> str:
    document = load(text)
    change(document)
    if document == load(text):
        return text
    text = text if text.strip() else "{}\n"
    indent = found[1] if (found := re.search(r"\n([ \t]+)", text)) else "  "
    source = text.strip()
    return text.replace(source, _revise(source, document, "\n", indent), 1)


class _Member(NamedTuple):
    gap: str  # What parts it from the member or bracket before, with any comma.
    label: str  # `"key": ` in an object, nothing in a list.
    key: str
    source: str
    value: Any


def _revise(source: str, value: Any, margin: str, indent: str) -> str:
    """Text for `value`, with as much of `source` as still holds. `margin` is the gap in front of it.

    What is new goes after what is kept.
    """
    old = json.loads(source)
    if old == value:
        return source
    if not (old and value and isinstance(value, dict | list) and type(old) is type(value)):
        return _dump(value, margin, indent)

    members = list(_members(source))
    gap = members[-1].gap if len(members) > 1 else "," + members[0].gap
    if isinstance(value, dict):
        kept = [
            member.gap + member.label + _revise(member.source, value[member.key], member.gap, indent)
            for member in members
            if member.key in value
        ]
        added = [f"{gap}{json.dumps(key)}: {_dump(value[key], gap, indent)}" for key in value if key not in old]
    else:
        kept = [member.gap + member.source for member in members if member.value in value]
        added = [gap + _dump(item, gap, indent) for item in value if item not in old]
    closing = source[len(source[:-1].rstrip()) :]
    return source[0] + members[0].gap + "".join(kept + added).lstrip(", \t\r\n") + closing


def _members(source: str) -> Iterator[_Member]:
    end = 1
    while (start := _skip(source, end)) < len(source) - 1:
        gap, key, value_start = source[end:start], "", start
        if source[0] == "{":
            key, key_end = _decoder.raw_decode(source, start)
            value_start = _skip(source, key_end)
        value, end = _decoder.raw_decode(source, value_start)
        yield _Member(gap, source[start:value_start], key, source[value_start:end], value)


def _skip(source: str, position: int) -> int:
    punctuation = _PUNCTUATION.match(source, position)
    return punctuation.end() if punctuation else position


def _dump(value: Any, margin: str, indent: str) -> str:
    if "\n" not in margin:
        return json.dumps(value, ensure_ascii=False)
    depth = margin.rpartition("\n")[2].replace(",", " ")
    return json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", "\n" + depth)
