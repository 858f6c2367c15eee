"""A Python type as a JSON Schema in the strict subset that OpenAI's structured outputs accept."""

from functools import cache
from typing import Any

import msgspec

Schema = dict[str, Any]

# Whatever else a type demands, such as a string's length, is still enforced when the answer is decoded.
_KEPT = {"type", "description", "enum", "pattern", "minItems", "maxItems"}
_KEPT |= {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
_FORMATS = {"date-time", "time", "date", "duration", "uuid"}


@cache
def strict_schema(output: type) -> Schema:
    """The schema of `output`: a Struct, dataclass or TypedDict. The result is shared, so don't change it.

    Every field is required, even one with a default. Docstrings and `Meta` descriptions reach the model.
    Raises TypeError, naming the field, for a type that the subset can't express.
    """
    name = getattr(output, "__name__", repr(output))
    [root], components = msgspec.json.schema_components([output])
    converter = _Converter(components)
    schema = converter.convert(root, name)
    if schema.get("type") != "object":
        raise TypeError(f"{name} can't be an answer, which must be a JSON object. Make it a field of a Struct.")
    return {**schema, "$defs": converter.recursive} if converter.recursive else schema


class _Converter:
    """Writes each named type where it is used, which is shorter to read, and refers only to the recursive ones."""

    def __init__(self, components: dict[str, Schema]) -> None:
        self._components = components
        self.recursive: dict[str, Schema] = {}

    def convert(self, node: Schema, field: str, within: tuple[str, ...] = ()) -> Schema:
        if "$ref" in node:
            return self._inline(node, field, within)
        schema = {key: value for key, value in node.items() if key in _KEPT}
        if node.get("format") in _FORMATS:
            schema["format"] = node["format"]
        if "anyOf" in node:
            schema["anyOf"] = [self.convert(choice, field, within) for choice in node["anyOf"]]
        elif "enum" in node:
            schema["type"] = _enum_type(node["enum"])
        elif "properties" in node:
            fields = node["properties"]
            schema["properties"] = {name: self.convert(fields[name], f"{field}.{name}", within) for name in fields}
            schema |= {"required": list(fields), "additionalProperties": False}
        elif node.get("items"):
            schema["items"] = self.convert(node["items"], f"{field}[]", within)
        elif node.get("type") in (None, "object", "array"):
            raise TypeError(f"{field} has no strict JSON Schema: {_remedy(node)}.")
        return schema

    def _inline(self, node: Schema, field: str, within: tuple[str, ...]) -> Schema:
        name = node["$ref"].rpartition("/")[2]
        if name in within:
            self.recursive.setdefault(name, {})
            return {"$ref": node["$ref"]}
        schema = self.convert(self._components[name], field, (*within, name))
        if name in self.recursive:
            self.recursive[name] = schema
        return {**schema, "description": node["description"]} if "description" in node else schema


def _enum_type(values: list[object]) -> str | list[str]:
    names = {str: "string", int: "integer", bool: "boolean", type(None): "null"}
    first, *others = sorted({names[type(value)] for value in values})
    return [first, *others] if others else first


def _remedy(node: Schema) -> str:
    if node.get("type") == "object":
        return "its keys aren't fixed. Use a Struct, or a list of Structs with a key and a value"
    if "prefixItems" in node:
        return "its items go by position. Use a Struct that isn't array_like, or a list"
    return "it may hold anything. Give it a type"
