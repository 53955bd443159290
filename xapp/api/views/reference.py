"""The OpenAPI document, arranged for a page that needs nothing from the internet."""

import json
from dataclasses import dataclass
from typing import Any

Schema = dict[str, Any]
LIMITS = {"minimum": "from", "maximum": "up to", "maxLength": "length up to", "default": "default"}


@dataclass(frozen=True)
class Member:
    name: str
    types: list[tuple[str, str | None]]  # each alternative, with the schema that it links to
    notes: str
    required: bool
    place: str = ""  # of a parameter: path, query or header


@dataclass(frozen=True)
class Operation:
    id: str
    method: str
    path: str
    description: str
    parameters: list[Member]
    body: Member | None
    body_type: str
    example: str
    status: str
    replies: list[Member]  # by media type


def operations_by_tag(document: Schema) -> dict[str, list[Operation]]:
    grouped: dict[str, list[Operation]] = {tag["name"]: [] for tag in document["tags"]}
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            grouped[operation["tags"][0]].append(_operation(document, method.upper(), path, operation))
    return grouped


def members_by_schema(document: Schema) -> dict[str, list[Member]]:
    return {
        name: [
            _member(field, about, field in schema.get("required", ())) for field, about in schema["properties"].items()
        ]
        for name, schema in document["components"]["schemas"].items()
    }


def _operation(document: Schema, method: str, path: str, operation: Schema) -> Operation:
    parameters = [
        _member(parameter["name"], parameter["schema"], parameter["required"], parameter["in"])
        for parameter in operation.get("parameters", ())
    ]
    body_type, content = next(iter(operation.get("requestBody", {}).get("content", {}).items()), ("", None))
    body = _member(body_type, content["schema"], required=True) if content else None
    example = content.get("example", "") if content else ""
    if body and (named := body.types[0][1]):
        example = json.dumps(document["components"]["schemas"][named]["examples"][0])
    status, reply = next(iter(operation["responses"].items()))
    replies = [_member(name, about.get("schema", {}), True) for name, about in reply.get("content", {}).items()]
    about = operation["operationId"], method, path, operation["description"]
    return Operation(*about, parameters, body, body_type, example, status, replies)


def _member(name: str, schema: Schema, required: bool, place: str = "") -> Member:
    limits = [
        f"{words} {json.dumps(schema[key])}" for key, words in LIMITS.items() if schema.get(key) not in (None, "")
    ]
    notes = " ".join([schema.get("description", ""), f"({', '.join(limits)})" if limits else ""]).strip()
    return Member(name, _types(schema), notes, required, place)


def _types(schema: Schema) -> list[tuple[str, str | None]]:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return [(name, name)]
    if "anyOf" in schema:
        return [alternative for option in schema["anyOf"] for alternative in _types(option)]
    if "enum" in schema or "const" in schema:
        return [(json.dumps(value), None) for value in schema.get("enum") or [schema["const"]]]
    for key, container in (("items", "list of"), ("additionalProperties", "map of")):
        if isinstance(schema.get(key), dict) and (inner := _types(schema[key])):
            return [(f"{container} {' or '.join(label for label, _ in inner)}", inner[0][1])]
    return [(schema.get("format") or schema["type"], None)] if "type" in schema else []
