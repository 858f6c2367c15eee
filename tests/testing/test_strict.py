import pytest

from foureyes.testing import schema_violation

TEXT = {"type": "string"}


def record(**fields):
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def nested(depth):
    return record(a=nested(depth - 1)) if depth else TEXT


def choice(count, width=1):
    return record(a={"type": "string", "enum": [str(n).zfill(width) for n in range(count)]})


@pytest.mark.parametrize(
    "schema",
    [
        record(a={"type": ["string", "null"], "format": "uuid"}, b={"type": "integer", "minimum": 1}),
        record(a={"anyOf": [record(b=TEXT), {"type": "null"}], "description": "Maybe."}),
        record(a={"type": "array", "items": {"$ref": "#"}, "maxItems": 3}),
        record(a={"$ref": "#/$defs/b"}) | {"$defs": {"b": record(c={"$ref": "#/$defs/b"})}},
        record(default=TEXT, allOf=TEXT, properties=TEXT),
        nested(10),
        choice(1000),
        choice(250, width=100),
        record(**{f"p{n}": TEXT for n in range(5000)}),
    ],
)
def test_a_schema_in_the_subset_is_accepted(schema):
    assert schema_violation(schema) is None


@pytest.mark.parametrize(
    ("schema", "reason"),
    [
        ({"type": "array", "items": TEXT}, "root"),
        (record() | {"anyOf": [record()]}, "root"),
        (record(a={"type": "object"}), "context=('properties', 'a'), 'additionalProperties' must be false"),
        (record(a=TEXT) | {"required": []}, "'required' must list"),
        (record(a=TEXT | {"default": ""}), "'default' is not permitted"),
        (record(a={"allOf": [TEXT]}), "'allOf' is not permitted"),
        (record(a={"anyOf": [{"oneOf": [TEXT]}]}), "'oneOf' is not permitted"),
        (record(a={"type": "array", "items": TEXT, "uniqueItems": True}), "'uniqueItems' is not permitted"),
        (record(a={"type": "array"}), "must have 'items'"),
        (record(a={"type": "array", "items": False}), "must be an object"),
        (record(a={"enum": ["x"]}), "must have a 'type'"),
        (record(a={"type": "text"}), "not a type"),
        (record(a=TEXT | {"format": "uri"}), "not a valid format"),
        (record(a={"$ref": "#", "description": "Me."}), "$ref cannot have other keywords"),
        (record(a={"$ref": "#/$defs/b"}), "not defined"),
        (record() | {"$defs": {"b": {"type": "object"}}}, "'additionalProperties' must be false"),
        (nested(11), "more than 10 deep"),
        (choice(1001), "1001 enum values"),
        (choice(251, width=60), "the limit is 15000"),
        (choice(2, width=60_000), "the limit is 120000"),
        (record(**{f"p{n}": TEXT for n in range(5001)}), "5001 properties"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_schema_outside_the_subset_is_refused_with_the_reason(schema, reason):
    assert reason in schema_violation(schema)
