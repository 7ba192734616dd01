"""Puts a server on loopback under load, and counts only replies that hold the upstream's data."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import install
import samples
from client import Client, Json, message
from contenders import Contender
from processes import Process


@dataclass(frozen=True)
class Run:
    calls_per_second: float
    cpu_us_per_call: float
    p50_us: float
    p99_us: float


# From the number of connections and of seconds.
Load = Callable[[int, int], Run]


def holds(value: Any, document: Json) -> bool:
    """Whether the whole document is in the value, as structure or as JSON within text."""
    if isinstance(value, dict):
        return value == document or any(holds(item, document) for item in value.values())
    if isinstance(value, list):
        return any(holds(item, document) for item in value)
    try:
        return isinstance(value, str) and holds(json.JSONDecoder().raw_decode(value, value.index("{"))[0], document)
    except ValueError:
        return False


def _marks(document: Json) -> list[str]:
    return [document["items"][0]["title"], document["items"][-1]["title"]]


def _verified(client: Client, call: Json, document: Json) -> bytes:
    reply = client.request("tools/call", call)
    if not holds(json.loads(reply).get("result"), document):
        raise RuntimeError(f"a reply lacks the upstream's data: {reply[:400]!r}")
    return reply


def _http(start: str, port: int, headers: Mapping[str, str], body: str = "") -> str:
    fields = {"Host": f"127.0.0.1:{port}", **headers, **({"Content-Length": len(body)} if body else {})}
    return "\r\n".join([f"{start} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items()), "", body])


def _wrk(process: Process, port: int, requests: Sequence[str], smallest: int, marks: Sequence[str]) -> Load:
    def load(connections: int, seconds: int) -> Run:
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes("\0".join(requests).encode())
            options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s"]
            script = ["-s", str(Path(__file__).with_name("load.lua")), f"http://127.0.0.1:{port}"]
            command = [install.program("wrk"), *options, *script, "--", file.name, str(smallest), *marks]
            before = process.cpu_seconds()
            counts = json.loads(subprocess.check_output(command).splitlines()[-1])
            cpu = process.cpu_seconds() - before
        process.settle()
        calls = counts["verified"]
        if not calls:
            raise RuntimeError(f"no reply was right: {counts}")
        if counts["wrong"]:
            print(f"  not counted: {counts['wrong']} wrong replies beside {calls} right ones", file=sys.stderr)
        return Run(calls / counts["seconds"], cpu / calls * 1e6, counts["p50_us"], counts["p99_us"])

    return load


def _threads(process: Process, connect: Callable[[ExitStack], Callable[[], None]]) -> Load:
    """As wrk, for a server that wrk cannot call. `connect` gives a function that makes one verified call."""

    def repeat(call: Callable[[], None], deadline: float) -> list[float]:
        latencies = []
        while (start := time.perf_counter()) < deadline:
            call()
            latencies.append((time.perf_counter() - start) * 1e6)
        return latencies

    def load(connections: int, seconds: int) -> Run:
        with ExitStack() as stack, ThreadPoolExecutor(connections) as pool:
            callers = [connect(stack) for _ in range(connections)]
            before, start = process.cpu_seconds(), time.perf_counter()
            runs = pool.map(lambda call: repeat(call, start + seconds), callers)
            latencies = sorted(latency for run in runs for latency in run)
            cpu, elapsed, calls = process.cpu_seconds() - before, time.perf_counter() - start, len(latencies)
        return Run(calls / elapsed, cpu / calls * 1e6, latencies[calls // 2], latencies[calls * 99 // 100])

    return load


def of_calls(process: Process, port: int, client: Client, calls: Sequence[Json], smallest: int, *marks: str) -> Load:
    """These calls in turn, in the client's session, where two that are in flight must differ in their ids."""
    messages = [message(client.revision, "tools/call", calls[turn % len(calls)]) for turn in range(4096)]
    requests = [_http("POST /mcp", port, client.headers_for(each), json.dumps(each)) for each in messages]
    return _wrk(process, port, requests, smallest, marks)


def through_mcp(process: Process, port: int, contender: Contender, client: Client, path: str, document: Json) -> Load:
    """The first reply is compared with the whole document, and every other with the first."""
    call = contender.calls[path]
    reply = _verified(client, call, document)
    if not contender.on_stream:
        return of_calls(process, port, client, [call], len(reply), *_marks(document))

    def connect(stack: ExitStack) -> Callable[[], None]:
        own = stack.enter_context(closing(contender.connect(port)))
        return lambda: _expect(own.request("tools/call", call), reply)

    return _threads(process, connect)


def plain(process: Process, port: int, path: str, document: Json, *, by_wrk: bool = True) -> Load:
    """A GET with no MCP about it."""
    body = samples.compact(document)
    if by_wrk:
        return _wrk(process, port, [_http(f"GET {path}", port, {})], len(body), _marks(document))

    def connect(stack: ExitStack) -> Callable[[], None]:
        http = stack.enter_context(closing(HTTPConnection("127.0.0.1", port, timeout=30)))

        def get() -> None:
            http.request("GET", path)
            _expect(http.getresponse().read(), body)

        return get

    return _threads(process, connect)


def _expect(reply: bytes, expected: bytes) -> None:
    if reply != expected:
        raise RuntimeError(f"a reply differs from the first: {reply[:400]!r}")
