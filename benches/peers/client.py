"""A small MCP client over Streamable HTTP, which costs far less than the servers that it measures."""

import itertools
import json
import time
from collections.abc import Iterable, Mapping
from functools import cached_property
from http.client import HTTPConnection, HTTPResponse
from typing import Any

STATELESS = "2026-07-28"
HANDSHAKE = "2025-06-18"

Json = dict[str, Any]

# Unique across connections, because one of the peers routes replies by id alone.
_ids = itertools.count()


def message(revision: str, method: str, params: Json) -> Json:
    if revision == STATELESS:
        prefix = "io.modelcontextprotocol/"
        params = {**params, "_meta": {f"{prefix}protocolVersion": revision, f"{prefix}clientCapabilities": {}}}
    return {"jsonrpc": "2.0", "id": f"request-{next(_ids)}", "method": method, "params": params}


def tool_result(reply: bytes, *, is_error: bool = False) -> Json:
    """The JSON object in a reply from Gatewright."""
    result = json.loads(reply).get("result")
    if result is None or result.get("isError", False) != is_error:
        raise RuntimeError(f"an unexpected reply: {reply[:400]!r}")
    parsed: Json = json.loads(result["content"][0]["text"])
    return parsed


class Client:
    """One keep-alive connection. With `on_stream`, replies to calls come on a second one."""

    def __init__(
        self, port: int, revision: str = STATELESS, headers: Mapping[str, str] | None = None, on_stream: bool = False
    ) -> None:
        self.revision = revision
        self._http = HTTPConnection("127.0.0.1", port, timeout=300)
        self._listener = HTTPConnection("127.0.0.1", port, timeout=60)
        accepted = "application/json, text/event-stream"
        self._headers = {"Content-Type": "application/json", "Accept": accepted, **(headers or {})}
        if revision != STATELESS:
            hello = {"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
            self.request("initialize", hello)
        self._headers["MCP-Protocol-Version"] = revision
        if revision != STATELESS:
            self._post({"jsonrpc": "2.0", "method": "notifications/initialized"}).read()
        # Nothing confirms that the stream is open: its headers come with the first event.
        self.waited = 0.02 if on_stream else 0
        if on_stream:
            self._listener.request("GET", "/mcp", headers=self._headers)
            time.sleep(self.waited)

    def hang_up(self) -> None:
        """The next request connects again."""
        self._http.close()

    def close(self) -> None:
        self.hang_up()
        self._listener.close()

    def headers_for(self, request: Json) -> dict[str, str]:
        if self.revision != STATELESS:
            return self._headers
        name = request["params"].get("name")
        return {**self._headers, "Mcp-Method": request["method"], **({"Mcp-Name": name} if name else {})}

    def request(self, method: str, params: Json) -> bytes:
        """The reply, with its id blanked so that equal replies compare equal."""
        request = message(self.revision, method, params)
        response = self._post(request)
        body = response.read()
        lines: Iterable[bytes] = self._stream if response.status == 202 else body.split(b"\n")
        quoted = json.dumps(request["id"]).encode()
        for line in lines:
            if quoted in line:
                return line.removeprefix(b"data:").replace(quoted, b"0", 1)
        raise RuntimeError(f"no reply to {method}: {body[:400]!r}")

    def call(self, tool: str, /, **arguments: Any) -> Json:
        """The result of one of Gatewright's tools."""
        return tool_result(self.request("tools/call", {"name": tool, "arguments": arguments}))

    def tools(self) -> list[Json]:
        listed: list[Json] = json.loads(self.request("tools/list", {}))["result"]["tools"]
        return listed

    @cached_property
    def _stream(self) -> HTTPResponse:
        return self._listener.getresponse()

    def _post(self, request: Json) -> HTTPResponse:
        self._http.request("POST", "/mcp", json.dumps(request).encode(), self.headers_for(request))
        response = self._http.getresponse()
        if response.status >= 400:
            raise RuntimeError(f"HTTP {response.status}: {response.read()[:400]!r}")
        if session := response.getheader("Mcp-Session-Id"):
            self._headers["Mcp-Session-Id"] = session
        return response
