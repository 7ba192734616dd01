"""The replies that the upstreams give, and descriptions of any size."""

import json

from client import Json


def ticket(number: int) -> Json:
    return {
        "id": 48100 + number,
        "url": f"https://api.example.com/tickets/{48100 + number}",
        "title": f"Export {number} stops before the last page",
        "body": 'Choose "Export" with a filter set.\nThe final rows are missing from the file.',
        "open": number % 3 != 0,
        "score": number + 0.25,
        "created_at": f"2026-03-{number % 28 + 1:02}T09:30:00Z",
        "closed_at": None,
        "author": {"id": 700 + number % 17, "name": "Zoë Martin", "team": {"id": 4, "slug": "data-platform"}},
        "labels": [{"id": 1, "name": "bug", "color": "d73a4a"}, {"id": 9, "name": "export", "color": "0e8a16"}],
    }


def report(tickets: int) -> Json:
    """About 450 bytes a ticket."""
    items = [ticket(number) for number in range(tickets)]
    return {"total": tickets, "next": "https://api.example.com/tickets?page=2", "items": items}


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
