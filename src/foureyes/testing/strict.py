"""OpenAI's strict subset of JSON Schema.

The rules are those of https://developers.openai.com/api/docs/guides/structured-outputs, "Supported schemas".
A keyword that the page doesn't name is refused.
"""

from collections.abc import Iterator
from typing import Any

MAX_DEPTH = 10
MAX_PROPERTIES = 5000
MAX_ENUM_VALUES = 1000
MAX_CHARACTERS = 120_000
LARGE_ENUM_VALUES = 250
MAX_LARGE_ENUM_CHARACTERS = 15_000

_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
_ANY_TYPE = {"type", "title", "description", "enum", "const", "anyOf", "$defs"}
_BY_TYPE: dict[str, set[str]] = {
    "object": {"properties", "required", "additionalProperties"},
    "array": {"items", "minItems", "maxItems"},
    "string": {"pattern", "format", "minLength", "maxLength"},
    "number": _BOUNDS,
    "integer": _BOUNDS,
    "boolean": set(),
    "null": set(),
}

Schema = dict[str, Any]
Context = tuple[str, ...]


def schema_violation(schema: Schema) -> str | None:
    """Why the real API would refuse `schema` as a strict output format, or None if it would accept it."""
    if schema.get("type") != "object" or "anyOf" in schema:
        return "The root must be of type 'object', with no 'anyOf'."
    references = {"#", *(f"#/$defs/{name}" for name in schema.get("$defs", ()))}
    nodes = []
    for context, node, depth in _walk(schema, (), 1):
        if problem := _node_violation(node, depth, references):
            return f"In context={context}, {problem}."
        nodes.append(node)
    return _size_violation(nodes)


def _walk(node: Schema, context: Context, depth: int) -> Iterator[tuple[Context, Schema, int]]:
    yield context, node, depth
    for name, child in node.get("$defs", {}).items():
        yield from _walk(child, (*context, "$defs", name), 1)
    for name, child in node.get("properties", {}).items():
        yield from _walk(child, (*context, "properties", name), depth + 1)
    for index, child in enumerate(node.get("anyOf", ())):
        yield from _walk(child, (*context, "anyOf", str(index)), depth)
    if "items" in node:
        yield from _walk(node["items"], (*context, "items"), depth)


def _node_violation(node: object, depth: int, references: set[str]) -> str | None:
    if not isinstance(node, dict):
        return "a schema must be an object"
    if "$ref" in node:
        if len(node) > 1:
            return "$ref cannot have other keywords"
        return None if node["$ref"] in references else f"{node['$ref']!r} is not defined"
    declared = node.get("type", [])
    types = {declared} if isinstance(declared, str) else set(declared)
    if unknown := types - _BY_TYPE.keys():
        return f"{min(unknown)!r} is not a type"
    if extra := node.keys() - _ANY_TYPE.union(*(_BY_TYPE[name] for name in types)):
        return f"{min(extra)!r} is not permitted"
    if not types and "anyOf" not in node:
        return "schema must have a 'type' key"
    if "format" in node and node["format"] not in _FORMATS:
        return f"{node['format']!r} is not a valid format"
    if "array" in types and "items" not in node:
        return "an array must have 'items'"
    return _object_violation(node, depth) if "object" in types else None


def _object_violation(node: Schema, depth: int) -> str | None:
    if node.get("additionalProperties") is not False:
        return "'additionalProperties' must be false"
    if mismatched := node.get("properties", {}).keys() ^ set(node.get("required", ())):
        return f"'required' must list exactly the keys of 'properties', and differs in {min(mismatched)!r}"
    return f"objects are nested more than {MAX_DEPTH} deep" if depth > MAX_DEPTH else None


def _size_violation(nodes: list[Schema]) -> str | None:
    properties = [name for node in nodes for name in node.get("properties", ())]
    definitions = [name for node in nodes for name in node.get("$defs", ())]
    constants = [node["const"] for node in nodes if "const" in node]
    enums = [node["enum"] for node in nodes if "enum" in node]
    values = [value for enum in enums for value in enum]
    largest = max((_characters(enum) for enum in enums if len(enum) > LARGE_ENUM_VALUES), default=0)
    limits = [
        (len(properties), MAX_PROPERTIES, "properties"),
        (len(values), MAX_ENUM_VALUES, "enum values"),
        (_characters(properties + definitions + constants + values), MAX_CHARACTERS, "characters of names and values"),
        (largest, MAX_LARGE_ENUM_CHARACTERS, f"characters in an enum of more than {LARGE_ENUM_VALUES} values"),
    ]
    return next(
        (f"It has {count} {what}; the limit is {limit}." for count, limit, what in limits if count > limit), None
    )


def _characters(values: list[Any]) -> int:
    return sum(len(value) for value in values if isinstance(value, str))
