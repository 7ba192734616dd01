"""The replies that the upstreams give, and descriptions of any size."""

import json

from client import Json


def loan(number: int) -> Json:
    """With what makes JSON slow to pass on: nesting, many short strings, escapes and text beyond ASCII."""
    return {
        "id": 20500 + number,
        "title": f"A field guide to alpine mosses, volume {number}",
        "link": f"https://library.example.org/loans/{20500 + number}",
        "remark": 'Marked "fragile" by the desk.\nTwo plates are loose near the index.',
        "due_at": f"2027-{number % 12 + 1:02}-15T17:00:00Z",
        "returned_at": None,
        "renewable": number % 4 != 0,
        "fine": number % 9 * 0.5,
        "reader": {"card": 3100 + number % 23, "town": "Besançon", "branch": {"id": 2, "code": "riverside"}},
        "subjects": [{"id": 58, "name": "botany", "shelf": "B12"}, {"id": 91, "name": "travel", "shelf": "T07"}],
    }


def report(loans: int) -> Json:
    """About 450 bytes a loan."""
    items = [loan(number) for number in range(loans)]
    return {"total": loans, "next": "https://library.example.org/loans?page=2", "items": items}


def compact(document: Json) -> bytes:
    return json.dumps(document, separators=(",", ":"), ensure_ascii=False).encode()


def description(paths: Json, schemas: Json | None = None) -> Json:
    components = {"components": {"schemas": schemas}} if schemas else {}
    return {"openapi": "3.0.3", "info": {"title": "Benchmark", "version": "1"}, "paths": paths, **components}


def operation(name: str, variable: str, kind: str = "integer", body: Json | None = None) -> Json:
    """One with a path variable. It has no reply schema, given which one of the peers sends each reply twice."""
    return {
        "operationId": name,
        "summary": name.replace("_", " ").capitalize(),
        "parameters": [{"name": variable, "in": "path", "required": True, "schema": {"type": kind}}],
        "responses": {"200": {"description": "Done"}},
        **({"requestBody": {"content": body}} if body else {}),
    }


def json_body(schema: Json) -> Json:
    return {"application/json": {"schema": schema}}


def resources(count: int) -> Json:
    """The paths of so many resources, each with a read and an update."""
    fields = json_body({"type": "object", "properties": {"title": {"type": "string"}, "open": {"type": "boolean"}}})
    names = ("thing" + "".join("bcdfghjklm"[int(digit)] for digit in str(number)) for number in range(count))
    return {
        f"/{name}/{{id}}": {
            "get": operation(f"get_{name}", "id"),
            "patch": operation(f"edit_{name}", "id", body=fields),
        }
        for name in names
    }


def as_yaml(value: object, indent: str = "") -> str:
    """In block style, as people write it."""
    if isinstance(value, dict) and value:
        return "".join(f"\n{indent}{json.dumps(key)}:{as_yaml(item, indent + '  ')}" for key, item in value.items())
    if isinstance(value, list) and value:
        return "".join(f"\n{indent}-{as_yaml(item, indent + '  ')}" for item in value)
    return f" {json.dumps(value)}"
