"""Starts the built binary, and talks to it with the official MCP SDK.

with serving("serve", "-f", manifest) as gateway:
    async with connect(gateway.url, token=token) as client:
        result = await call(client, "health")
"""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent

PROJECT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("GATEWRIGHT_BIN", PROJECT / "target/debug/gatewright")).resolve()

NEWEST = "2026-07-28"
# The SDK's modes: the `initialize` handshake, and the stateless revision.
ERAS = ["legacy", NEWEST]

Json = dict[str, Any]
Argument = str | Path


def missing(what: str) -> NoReturn:
    """Skips a test for lack of something, except in CI, where nothing may be skipped."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}")


def output_of(*command: Argument, env: Mapping[str, str] | None = None) -> str:
    """Runs a program that must succeed, and returns what it prints."""
    done = subprocess.run(command, env={**os.environ, **(env or {})}, capture_output=True, text=True, timeout=180)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run(*arguments: Argument, env: Mapping[str, str] | None = None) -> str:
    """Runs a command of the binary that must succeed, and returns what it prints."""
    return output_of(BINARY, *arguments, env=env)


def new_token(file: Path) -> str:
    run("token", "--output", file)
    return file.read_text().strip()


def write_manifest(folder: Path, spec: Json, name: str = "test") -> Path:
    manifest = {"apiVersion": "gatewright.dev/v1alpha1", "kind": "McpGateway", "metadata": {"name": name}, "spec": spec}
    file = folder / f"{name}.json"
    file.write_text(json.dumps(manifest))
    return file


@dataclass(frozen=True)
class Gateway:
    process: subprocess.Popen[bytes]
    log_file: Path

    def logged(self, message: str, seconds: float = 60) -> Json:
        """Waits for a log line with this message."""
        deadline = time.monotonic() + seconds
        while True:
            running = self.process.poll() is None
            log = self.log_file.read_text()
            for line in log.split("\n")[:-1]:
                if line.startswith("{"):
                    entry: Json = json.loads(line)
                    if entry.get("message") == message:
                        return entry
            assert running, f"the gateway ended before it logged `{message}`:\n{log}"
            assert time.monotonic() < deadline, f"the gateway did not log `{message}`:\n{log}"
            time.sleep(0.02)

    @property
    def url(self) -> str:
        return f"http://{self.logged('listening')['address']}/mcp"


@contextmanager
def serving(
    *arguments: Argument, env: Mapping[str, str] | None = None, program: Sequence[Argument] = (BINARY,)
) -> Iterator[Gateway]:
    """Runs `serve` or `demo` on a free loopback port, with a data folder of its own."""
    with tempfile.TemporaryDirectory() as folder:
        log_file = Path(folder, "log")
        with log_file.open("wb") as log:
            process = subprocess.Popen(
                [*program, *arguments, "--listen", "127.0.0.1:0"],
                env={**os.environ, "XDG_DATA_HOME": folder, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            gateway = Gateway(process, log_file)
            gateway.logged("listening")
            yield gateway
        finally:
            process.terminate()
            try:
                process.wait(timeout=30)
            finally:
                process.kill()


@asynccontextmanager
async def connect(url: str, *, token: str | None = None, mode: str = "auto") -> AsyncIterator[Client]:
    """A client over Streamable HTTP."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield client


def connect_stdio(*arguments: Argument, mode: str = "auto") -> Client:
    """A client that starts the binary with these arguments and `--stdio`."""
    return Client(StdioServerParameters(command=str(BINARY), args=[*map(str, arguments), "--stdio"]), mode=mode)


async def call(client: Client, tool: str, /, **arguments: Any) -> Json:
    """The result of a call that must succeed."""
    return await _result(client, tool, arguments, is_error=False)


async def refusal(client: Client, tool: str, /, **arguments: Any) -> Json:
    """The error of a call that must fail."""
    error: Json = (await _result(client, tool, arguments, is_error=True))["error"]
    return error


async def _result(client: Client, tool: str, arguments: Json, *, is_error: bool) -> Json:
    result = await client.call_tool(tool, arguments)
    block = result.content[0]
    assert isinstance(block, TextContent)
    assert result.is_error == is_error, block.text
    parsed: Json = json.loads(block.text)
    return parsed
