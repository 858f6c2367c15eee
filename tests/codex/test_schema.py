import dataclasses
import datetime
import enum
import uuid
from typing import Annotated, Any, Literal, TypedDict

import jsonschema
import msgspec
import pytest
from msgspec import Meta, Struct

from foureyes.codex.schema import strict_schema
from foureyes.testing import schema_violation


class Colour(enum.Enum):
    RED = "red"


class Place(Struct, rename="camel"):
    """Where it is."""

    file_name: str
    line: Annotated[int, Meta(ge=1, description="Counted from 1.")] | None = None


class Cat(Struct, tag=True):
    lives: int


class Dog(Struct, tag=True):
    pass


class Tree(Struct):
    branches: list["Tree"]


@dataclasses.dataclass
class Data:
    title: str = ""


class Keys(TypedDict, total=False):
    default: int


def holding(kind):
    return msgspec.defstruct("Answer", [("value", kind)])


def test_a_schema_is_compact_and_requires_every_field():
    assert strict_schema(Place) == {
        "type": "object",
        "description": "Where it is.",
        "properties": {
            "fileName": {"type": "string"},
            "line": {"anyOf": [{"type": "integer", "minimum": 1, "description": "Counted from 1."}, {"type": "null"}]},
        },
        "required": ["fileName", "line"],
        "additionalProperties": False,
    }


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        (Literal["high", "low"], "low", "medium"),
        (Literal[1, "one", None], None, 2),
        (Colour | None, Colour.RED, "blue"),
        (list[Place], [Place("a.py")], [{"fileName": "a.py"}]),
        (tuple[float, ...], (1.5,), ["x"]),
        (frozenset[int], frozenset({1}), 1),
        (Cat | Dog, Dog(), {"type": "Cat"}),
        (Tree, Tree([Tree([])]), {"branches": [{}]}),
        (Data, Data("x"), {"title": "x", "more": 1}),
        (Keys, {"default": 1}, {}),
        (datetime.date, datetime.date(2020, 1, 2), 1),
        (uuid.UUID, uuid.UUID(int=0), 1),
        (Annotated[str, Meta(min_length=1, pattern="^a", examples=["a"])], "ab", "b"),
    ],
)
def test_a_schema_is_in_the_strict_subset_and_describes_its_type(kind, good, bad):
    answer = holding(kind)
    schema = strict_schema(answer)
    assert schema_violation(schema) is None
    validator = jsonschema.Draft202012Validator(schema)
    assert validator.is_valid(msgspec.json.decode(msgspec.json.encode(answer(good))))
    assert not validator.is_valid({"value": bad})


def test_a_recursive_type_can_be_the_root():
    assert schema_violation(strict_schema(Tree)) is None


def test_the_description_of_a_field_replaces_that_of_its_type():
    schema = strict_schema(holding(Annotated[Place, Meta(description="The cause.")]))
    assert schema["properties"]["value"]["description"] == "The cause."


def test_a_schema_is_built_once():
    assert strict_schema(Place) is strict_schema(Place)


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        (dict[str, int], "keys aren't fixed"),
        (list[dict], "keys aren't fixed"),
        (tuple[int, str], "by position"),
        (Any, "may hold anything"),
        (list, "may hold anything"),
    ],
)
def test_a_field_that_the_subset_cannot_express_is_named(kind, reason):
    with pytest.raises(TypeError, match=rf"Answer\.value.*{reason}"):
        strict_schema(holding(kind))


@pytest.mark.parametrize("root", [str, list[Place], Place | None])
def test_an_answer_must_be_an_object(root):
    with pytest.raises(TypeError, match="must be a JSON object"):
        strict_schema(root)
