"""The official Python SDK, over both transports and in both eras of the protocol."""

import json
from pathlib import Path

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters

from support import ERAS, NEWEST, Gateway, call, connect, connect_stdio, new_token, refusal, run, serving

pytestmark = pytest.mark.anyio


async def work_at_the_help_desk(client: Client, era: str) -> None:
    assert (client.protocol_version == NEWEST) == (era != "legacy")
    tools = {tool.name for tool in (await client.list_tools()).tools}
    assert tools >= {"search_operations", "describe_operation", "call_operation", "health"}

    found = await call(client, "search_operations", query="list tickets")
    operation = found["operations"][0]["operation"]
    assert operation == "GET /tickets"
    assert "priority" in json.dumps(await call(client, "describe_operation", operation=operation))

    page = await call(client, "call_operation", operation=operation, query={"page_size": 5}, select=["id"])
    tickets = page["body"]["results"]
    while "next" in page:
        page = await call(client, "call_operation", **page["next"])
        tickets += page["body"]["results"]
    assert tickets == [{"id": number} for number in range(1, 15)]

    mistake = await refusal(client, "call_operation", operation=operation, query={"staus": "open"})
    assert mistake["code"] == "invalid_arguments"
    assert "status" in json.dumps(mistake)
    with pytest.raises(MCPError):
        await client.call_tool("no_such_tool", {})


@pytest.mark.parametrize("era", [*ERAS, "auto"])
async def test_over_http(demo: Gateway, era: str) -> None:
    async with connect(demo.url, mode=era) as client:
        await work_at_the_help_desk(client, era)


@pytest.mark.parametrize("era", [*ERAS, "auto"])
async def test_over_stdio(era: str) -> None:
    async with connect_stdio("demo", mode=era) as client:
        await work_at_the_help_desk(client, era)


@pytest.mark.parametrize("era", ERAS)
async def test_only_the_right_token_is_let_in(tmp_path: Path, era: str) -> None:
    token = new_token(tmp_path / "token")
    with serving("demo", "--token-file", tmp_path / "token") as gateway:
        async with connect(gateway.url, token=token, mode=era) as client:
            await work_at_the_help_desk(client, era)
        wrong = httpx2.post(gateway.url, json={}, headers={"Authorization": f"Bearer {token}x"}, trust_env=False)
        assert wrong.status_code == 401
        assert token not in gateway.log_file.read_text()


async def test_the_settings_of_client_config_start_the_gateway_from_another_folder(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    description = {"openapi": "3.1.0", "paths": {"/kites": {"get": {"summary": "List kites"}}}}
    (tmp_path / "my api.json").write_text(json.dumps(description))
    monkeypatch.chdir(tmp_path)
    settings = run("client-config", "cursor", "--openapi", "my api.json", "--base-url", "http://127.0.0.1:1")
    server = json.loads(settings)["mcpServers"]["gatewright"]
    async with Client(StdioServerParameters(command=server["command"], args=server["args"], cwd="/")) as client:
        found = await call(client, "search_operations", query="kites")
    assert found["operations"][0]["operation"] == "GET /kites"
