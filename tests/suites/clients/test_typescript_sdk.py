"""The official TypeScript SDK, over both transports and in every revision of the protocol."""

import json

import pytest

from support import BINARY, NEWEST, PROJECT, Gateway, output_of

CLIENT = PROJECT / "tests/suites/typescript/client.ts"


@pytest.mark.parametrize("transport", ["http", "stdio"])
@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", NEWEST])
def test_a_ticket_is_read(demo: Gateway, revision: str, transport: str) -> None:
    server = [demo.url] if transport == "http" else [str(BINARY), "demo", "--stdio"]
    arguments = json.dumps({"operation": "getTicket", "path": {"id": 2}})
    seen = json.loads(output_of("node", CLIENT, revision, "call_operation", arguments, *server))
    assert seen["revision"] == revision
    assert "search_operations" in [tool["name"] for tool in seen["tools"]]
    [block] = seen["result"]["content"]
    assert json.loads(block["text"])["body"]["title"] == "VPN drops every hour"
