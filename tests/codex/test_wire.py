"""What we read and send agrees with the schema that the real Codex generates."""

import json
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import jsonschema
import msgspec
import pytest
from msgspec import inspect

from foureyes.codex import asking, failures, wire
from foureyes.codex.hello import UNWANTED
from foureyes.rpc import connection

REPLIES = {
    "InitializeResponse": wire.Greeting,
    "ThreadStartResponse": wire.ThreadOpened,
    "ThreadResumeResponse": wire.ThreadOpened,
    "ThreadForkResponse": wire.ThreadOpened,
    "ThreadReadResponse": wire.ThreadReply,
    "ThreadListResponse": wire.Page[wire.ThreadInfo],
    "TurnStartResponse": wire.TurnReply,
    "ModelListResponse": wire.Page[wire.Model],
    "GetAccountResponse": wire.Account,
    "GetAccountRateLimitsResponse": wire.LimitsReport,
}
JSON_TYPES = {
    inspect.StrType: {"string"},
    inspect.IntType: {"integer"},
    inspect.FloatType: {"integer", "number"},
    inspect.BoolType: {"boolean"},
    inspect.NoneType: {"null"},
    inspect.DictType: {"object"},
    inspect.StructType: {"object"},
    inspect.ListType: {"array"},
    inspect.VarTupleType: {"array"},
}


class Schema:
    def __init__(self, root):
        self.root = root
        self.named = root["definitions"] | root["definitions"]["v2"]

    def methods(self, union):
        """The schema of each method's parameters."""
        variants = (variant["properties"] for variant in self.named[union]["oneOf"])
        return {variant["method"]["enum"][0]: variant.get("params", {}) for variant in variants}

    def choices(self, node):
        """The plain alternatives of a node, with references followed and unions flattened."""
        if "$ref" in node:
            return self.choices(self.named[node["$ref"].rpartition("/")[2]])
        if nested := node.get("oneOf") or node.get("anyOf") or node.get("allOf"):
            return [
                {
                    **choice,
                    "properties": node.get("properties", {}) | choice.get("properties", {}),
                    "required": node.get("required", []) + choice.get("required", []),
                }
                for branch in nested
                for choice in self.choices(branch)
            ]
        kinds = node["type"] if isinstance(node["type"], list) else [node["type"]]
        return [{**node, "type": kind} for kind in kinds]

    def check_readable(self, ours, choices, where):
        """Whatever Codex may send fits our type, and each field that we read is one that it sends."""
        options = ours.types if isinstance(ours, inspect.UnionType) else [ours]
        for kind in {choice["type"] for choice in choices}:
            option = next((each for each in options if kind in JSON_TYPES[type(each)]), None)
            assert option, f"{where} may be {kind}"
            alike = [choice for choice in choices if choice["type"] == kind]
            if kind == "array":
                items = [item for choice in alike for item in self.choices(choice["items"])]
                self.check_readable(option.item_type, items, f"{where}[]")
            for field in getattr(option, "fields", ()):
                name = field.encode_name
                sent = [choice["properties"][name] for choice in alike if name in choice["properties"]]
                assert sent, f"{where}.{name} is never sent"
                assert not field.required or all(name in each["required"] for each in alike), f"{where}.{name}"
                self.check_readable(
                    field.type, [each for node in sent for each in self.choices(node)], f"{where}.{name}"
                )

    def validate(self, value, node):
        jsonschema.validate(value, {**node, "definitions": self.root["definitions"]}, jsonschema.Draft7Validator)


@pytest.fixture
def schema():
    return generate(os.environ["FOUREYES_CODEX"])


@cache
def generate(codex):
    with tempfile.TemporaryDirectory() as out:
        command = [codex, "app-server", "generate-json-schema", "--experimental", "--out", out]
        subprocess.run(command, check=True, capture_output=True)
        return Schema(json.loads(Path(out, "codex_app_server_protocol.schemas.json").read_bytes()))


def test_every_notification_and_reply_fits_our_type(schema):
    notifications = schema.methods("ServerNotification")
    for method, ours in wire.NOTIFICATIONS.items():
        schema.check_readable(inspect.type_info(ours), schema.choices(notifications[method]), method)
    for name, ours in REPLIES.items():
        schema.check_readable(inspect.type_info(ours), schema.choices(schema.named[name]), name)
    assert set(UNWANTED) <= notifications.keys() - wire.NOTIFICATIONS.keys()


def test_the_check_notices_a_field_that_codex_does_not_send(schema):
    ours = msgspec.defstruct("Mistaken", [("userAgents", str, "")])

    with pytest.raises(AssertionError, match="never sent"):
        schema.check_readable(inspect.type_info(ours), schema.choices(schema.named["InitializeResponse"]), "reply")


def test_requests_from_codex_are_read_and_declined_in_the_right_shape(schema):
    requests = schema.methods("ServerRequest")
    asks = [choice for method in (asking.QUESTION, *asking.APPROVALS) for choice in schema.choices(requests[method])]

    schema.check_readable(inspect.type_info(asking.Ask), asks, "request")
    for method, declined in asking.DECLINED.items():
        schema.validate(declined, {"$ref": requests[method]["$ref"].replace("Params", "Response")})


def test_every_error_code_that_we_classify_is_one_of_codex(schema):
    choices = schema.choices(schema.named["CodexErrorInfo"])
    codes = {code for choice in choices for code in choice.get("enum") or choice["properties"]}

    assert failures._BY_CODE.keys() <= codes


async def test_every_parameter_that_we_send_is_one_that_codex_knows(schema, codex, tmp_path, monkeypatch):
    """Codex would ignore any other without a word."""
    sent = []
    encode = connection.encode
    monkeypatch.setattr(connection, "encode", lambda message: sent.append(line := encode(message)) or line)

    thread = await codex.start_thread(tmp_path, ephemeral=False, writable=True, instructions="Be brief.")
    await thread.run("Go", effort="low")
    await (await thread.fork()).close()
    await codex.resume_thread(thread.id)
    await codex.models()
    assert [info async for info in codex.list_threads(cwd=tmp_path)]
    await thread.archive()

    known = schema.methods("ClientRequest")
    for request in map(json.loads, sent):
        if "id" in request:
            params = known[request["method"]]
            schema.validate(request["params"], params)
            assert request["params"].keys() <= schema.choices(params)[0]["properties"].keys(), request["method"]
