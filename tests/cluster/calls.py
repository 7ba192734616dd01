"""Single HTTP requests to gateways. Nothing here retries, so every failure shows."""

import json
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx2

from support import Json

READ_USER = "GET /api/v1/user"


def fetch(url: str, **query: str) -> str:
    try:
        return httpx2.get(url, params=query, timeout=60, trust_env=False).raise_for_status().text
    except httpx2.HTTPError as error:
        raise AssertionError(f"{url}: {error!r}") from error


def metric(pod: Json, series: str) -> float:
    """The value of one series, written with its labels as the pod writes it."""
    lines = fetch(f"http://{pod['status']['podIP']}:9090/metrics").splitlines()
    return float(dict(line.rsplit(" ", 1) for line in lines if line)[series])


@dataclass(frozen=True)
class Endpoint:
    url: str
    token: str = field(repr=False)
    # For a route: the name to ask for at that address, and the certificate to expect.
    host: str | None = None
    trust: ssl.SSLContext = field(default_factory=lambda: ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))

    def client(self) -> httpx2.Client:
        return httpx2.Client(verify=self.trust, timeout=60, trust_env=False)

    def call(self, tool: str, client: httpx2.Client | None = None, /, **arguments: Any) -> Json:
        """The result of a call that must succeed."""
        if client is None:
            with self.client() as own:
                return self.call(tool, own, **arguments)
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": "2025-06-18",
            **({"Host": self.host} if self.host else {}),
        }
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        try:
            reply = client.post(self.url, json=request, headers=headers, extensions={"sni_hostname": self.host})
        except httpx2.HTTPError as error:
            raise AssertionError(f"{self.url}: {error!r}") from error
        assert reply.status_code == 200, f"{reply.status_code} {reply.text}"
        result = reply.json()["result"]
        assert not result.get("isError"), result
        parsed: Json = json.loads(result["content"][0]["text"])
        return parsed

    def read_user(self, client: httpx2.Client | None = None) -> bool:
        """Calls the upstream in a way that needs its credential."""
        assert self.call("call_operation", client, operation=READ_USER)["body"]["login"] == "tester"
        return True


@dataclass
class Tally:
    answered: int = 0
    failures: list[str] = field(default_factory=list)


@contextmanager
def steady_calls(endpoint: Endpoint) -> Iterator[Tally]:
    """Calls without pause on a kept connection, and fails at the end if any call did."""
    tally, stop = Tally(), threading.Event()

    def keep_calling() -> None:
        with endpoint.client() as client:
            while not stop.wait(0.05):
                try:
                    tally.answered += endpoint.read_user(client)
                except Exception as error:
                    tally.failures.append(repr(error))

    caller = threading.Thread(target=keep_calling)
    caller.start()
    try:
        yield tally
    finally:
        stop.set()
        caller.join()
    print(f"{endpoint.host or endpoint.url}: {tally.answered} calls answered, {len(tally.failures)} failed")
    assert tally.failures == []
    assert tally.answered > 0
