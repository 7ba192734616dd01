"""How each MCP server is started and called, in its best modes."""

import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import install
from client import HANDSHAKE, STATELESS, Client, Json
from processes import Command, Process, listening

GATEWRIGHT = "gatewright"
PEERS = ["rmcp-openapi-server", "openapi-mcp-server", "fastmcp"]
FLOOR = "nginx"
# It takes seconds to reach its speed.
JIT_COMPILED = "openapi-mcp-server"

SMALL, LARGE, EMOJIS = "/reports/small", "/reports/large", "/emojis"


@dataclass(frozen=True)
class Contender:
    name: str
    # From the port, the description and the upstream's address.
    command: Callable[[str, Path, str], Command]
    # For each of the upstream's paths, the call that fetches it.
    calls: Mapping[str, Json]
    env: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    revision: str = HANDSHAKE
    # Whether it answers a call on the GET stream, where wrk cannot follow.
    on_stream: bool = False

    @contextmanager
    def serving(self, port: int, description: Path, upstream_port: int) -> Iterator[Process]:
        command = self.command(str(port), description, f"http://127.0.0.1:{upstream_port}")
        with listening(command, port, self.env) as process:
            yield process

    def connect(self, port: int) -> Client:
        return Client(port, self.revision, self.headers, self.on_stream)


def tool(name: str, /, **arguments: object) -> Json:
    return {"name": name, "arguments": arguments}


def _tool_per_operation(emojis: Json) -> dict[str, Json]:
    return {SMALL: tool("report", size="small"), LARGE: tool("report", size="large"), EMOJIS: emojis}


def gatewright(binary: Path) -> Contender:
    """As users run it: with a token, argument checks, metrics and logs. Only the size of a result is raised."""
    token = secrets.token_urlsafe(32)
    flags = ["--token-env", "TOKEN", "--admin-listen", "127.0.0.1:0", "--result-bytes", "200000"]

    def command(port: str, description: Path, url: str) -> Command:
        return [binary, "serve", "--listen", f"127.0.0.1:{port}", "--openapi", description, "--base-url", url, *flags]

    calls = {
        SMALL: tool("call_operation", operation="GET /reports/{size}", path={"size": "small"}),
        LARGE: tool("call_operation", operation="GET /reports/{size}", path={"size": "large"}),
        EMOJIS: tool("call_operation", operation="GET /emojis"),
    }
    return Contender(GATEWRIGHT, command, calls, {"TOKEN": token}, {"Authorization": f"Bearer {token}"})


def _rmcp_openapi(large: bool) -> list[Contender]:
    binary = install.rmcp_openapi()
    # Without a session it copies the description for each request; with one, a call costs twice as much.
    flags = ["--stateful"] if large else []

    def command(port: str, description: Path, url: str) -> Command:
        return [binary, description, "--base-url", url, "--port", port, *flags]

    return [Contender(PEERS[0], command, _tool_per_operation(tool("emojis/get")), {"RMCP_OPENAPI_LOG": "error"})]


def _openapi_mcp_server(large: bool) -> list[Contender]:
    script = install.openapi_mcp_server()

    def mode(tools: str, emojis: Json) -> Contender:
        def command(port: str, description: Path, url: str) -> Command:
            flags = ["--transport", "http", "--port", port, "--verbose", "false", "--tools", tools]
            return ["node", script, "--openapi-spec", description, "--api-base-url", url, *flags]

        return Contender(PEERS[1], command, _tool_per_operation(emojis), {"NODE_ENV": "production"}, on_stream=True)

    dynamic = mode("dynamic", tool("invoke-api-endpoint", endpoint=EMOJIS, method="GET", params={}))
    return [mode("all", tool("emojis-get")), *([dynamic] if large else [])]


def _fastmcp(_large: bool) -> list[Contender]:
    python = install.fastmcp_python()
    env = {"FASTMCP_CHECK_FOR_UPDATES": "off", "FASTMCP_TELEMETRY_MODE": "off", "FASTMCP_LOG_LEVEL": "ERROR"}

    def command(port: str, description: Path, url: str) -> Command:
        return [python, Path(__file__).with_name("serve_fastmcp.py"), port, description, url]

    return [Contender(PEERS[2], command, _tool_per_operation(tool("emojisget")), env, revision=STATELESS)]


def modes(peer: str, *, large: bool) -> list[Contender]:
    """Installs a peer, and gives those of its modes that may be its best for a large or a small description."""
    return dict(zip(PEERS, [_rmcp_openapi, _openapi_mcp_server, _fastmcp], strict=True))[peer](large)
