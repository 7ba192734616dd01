"""The MCP Inspector's command line, which also judges whether tool schemas are portable."""

import json
from pathlib import Path

import pytest

from support import PROJECT, Argument, Gateway, Json, output_of, run, write_manifest

ERAS = pytest.mark.parametrize("era", ["legacy", "modern"])


def inspect(home: Path, era: str, *arguments: Argument) -> Json:
    env = {"HOME": str(home), "MCP_INSPECTOR_SECRET_STORE": "memory"}
    result: Json = json.loads(output_of("mcp-inspector", "--cli", *arguments, "--protocol-era", era, env=env))
    return result


@ERAS
def test_a_call_over_http(demo: Gateway, tmp_path: Path, era: str) -> None:
    arguments = json.dumps({"operation": "GET /people/{id}", "path": {"id": 3}})
    call = ["--method", "tools/call", "--tool-name", "call_operation", "--tool-args-json", arguments]
    [block] = inspect(tmp_path, era, demo.url, *call)["content"]
    assert json.loads(block["text"])["body"]["name"] == "Carol"


@ERAS
def test_every_kind_of_tool_is_portable_over_stdio(tmp_path: Path, era: str) -> None:
    description = {"file": str(PROJECT / "src/demo/openapi.yaml")}
    spec = {
        "targets": [{"name": "desk", "openapi": description, "baseUrl": "http://127.0.0.1:1", "directTools": ["*"]}],
        "dispatchers": [{"name": "support", "resources": ["tickets", "comments", "labels", "people"]}],
        "writes": {"mode": "immediate", "allowDestructive": True},
        "state": {"sqlite": {"path": "state.db"}},
    }
    config = tmp_path / "mcp.json"
    config.write_text(run("client-config", "claude-code", "-f", write_manifest(tmp_path, spec)))
    listed = inspect(tmp_path, era, "--config", config, "--server", "test", "--method", "tools/list", "--strict")
    assert {tool["name"] for tool in listed["tools"]} >= {"call_operation", "support", "listTickets"}
