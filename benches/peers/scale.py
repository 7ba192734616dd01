#!/usr/bin/env python3
"""Times each job at a usual size and at ten times that, to show what grows faster than its input.

Every run has a gateway of its own, so a figure includes whatever the first request works out.
Needs Linux and openssl.
"""

import base64
import json
import random
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass

import report
import samples
from client import STATELESS, Client, Json, message, tool_result
from issuer import AUDIENCE, ISSUER, Issuer
from processes import Process, command_line
from rig import Rig, report_of, rigged

LOANS_IN_A_MEGABYTE = 2230


@dataclass
class Cost:
    wall_ms: float = 0
    cpu_ms: float = 0
    peak_mib: float = 0

    @contextmanager
    def of(self, process: Process) -> Iterator[None]:
        began, cpu = time.perf_counter(), process.cpu_seconds()
        yield
        self.wall_ms, self.cpu_ms = (time.perf_counter() - began) * 1e3, (process.cpu_seconds() - cpu) * 1e3
        self.peak_mib = process.peak_mib()

    @contextmanager
    def of_requests(self, rig: Rig, manifest: str) -> Iterator[Client]:
        with rig.serving(manifest) as process, closing(rig.connect()) as client, self.of(process):
            yield client

    def of_start(self, rig: Rig, manifest: str) -> None:
        began = time.perf_counter()
        with rig.serving(manifest) as process, closing(rig.connect()) as client:
            assert client.call("search_operations", query="edit")["operations"]
            self.wall_ms, self.cpu_ms = (time.perf_counter() - began) * 1e3, process.cpu_seconds() * 1e3
            self.peak_mib = process.peak_mib()


def stdio(rig: Rig, calls: int, cost: Cost) -> None:
    command = [str(rig.binary), "serve", "--stdio", "-f", rig.manifest(rig.target())]
    call = {"name": "call_operation", "arguments": {"operation": "report", "path": {"loans": 2}}}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:

        def ask() -> None:
            assert server.stdin
            assert server.stdout
            server.stdin.write(json.dumps(message(STATELESS, "tools/call", call)).encode() + b"\n")
            server.stdin.flush()
            assert tool_result(server.stdout.readline())["body"]["total"] == 2

        ask()
        with cost.of(Process(server.pid)):
            for _ in range(calls):
                ask()


def describe(rig: Rig, depth: int, cost: Cost) -> None:
    """Each level refers twice to the next, and back to the first."""

    def level(number: int) -> Json:
        return {"$ref": f"#/components/schemas/Level{number % depth}"}

    def fields(number: int) -> Json:
        return {"name": {"type": "string"}, "left": level(number + 1), "right": level(number + 1), "top": level(0)}

    schemas = {f"Level{number}": {"type": "object", "properties": fields(number)} for number in range(depth)}
    paths = {"/trees/{id}": {"put": samples.operation("plant", "id", body=samples.json_body(level(0)))}}
    with cost.of_requests(rig, rig.manifest(rig.target(paths, schemas))) as client:
        assert "left" in json.dumps(client.call("describe_operation", operation="plant"))


def dispatcher_help(rig: Rig, count: int, cost: Cost) -> None:
    manifest = rig.manifest(rig.target(samples.resources(count)), dispatchers=[{"name": "all", "include": ["* /**"]}])
    with cost.of_requests(rig, manifest) as client:
        assert "thing" in json.dumps(client.call("all", action="help"))


def direct_tools(rig: Rig, count: int, cost: Cost) -> None:
    with cost.of_requests(rig, rig.manifest(rig.target(samples.resources(count // 2), directTools=["*"]))) as client:
        assert len(client.tools()) >= count


def select(rig: Rig, megabytes: int, cost: Cost) -> None:
    loans = megabytes * LOANS_IN_A_MEGABYTE
    report_of(loans)
    with cost.of_requests(rig, rig.manifest(rig.target())) as client:
        result = client.call("call_operation", operation="report", path={"loans": loans}, select=["items.id"])
    assert result["body"]["items"][0] == {"id": 20500}


def yaml(rig: Rig, operations: int, cost: Cost) -> None:
    file = rig.write("api.yaml", samples.as_yaml(samples.description(samples.resources(operations // 2))))
    cost.of_start(rig, rig.manifest(rig.target(openapi={"file": file})))


def upload(rig: Rig, megabytes: int, cost: Cost) -> None:
    data = base64.b64encode(random.Random(1).randbytes(megabytes << 20)).decode()
    parts = {"file": {"filename": "scan.bin", "media_type": "application/octet-stream", "data_base64": data}}
    with cost.of_requests(rig, rig.manifest(rig.target(), writes={"mode": "immediate"})) as client:
        client.call("call_operation", operation="upload", path={"id": 1}, multipart=parts, apply=True)
    assert rig.upstream.uploaded > megabytes << 20


def _edits(count: int) -> list[Json]:
    return [{"operation": "edit_note", "path": {"id": note}, "body": {"title": "edited"}} for note in range(count)]


def plan(rig: Rig, changes: int, cost: Cost) -> None:
    with cost.of_requests(rig, rig.manifest(rig.target(), writes={"mode": "planned", "maxBatch": changes})) as client:
        assert client.call("plan_changes", changes=_edits(changes))["plan"]


def apply(rig: Rig, changes: int, cost: Cost) -> None:
    manifest = rig.manifest(rig.target(), writes={"mode": "planned", "maxBatch": changes})
    with rig.serving(manifest) as process, closing(rig.connect()) as client:
        planned = client.call("plan_changes", changes=_edits(changes))
        with cost.of(process):
            while client.call("apply_plan", plan=planned["plan"], summary=planned["summary"])["outcome"] == "running":
                time.sleep(0.1)
    assert [note["title"] for note in rig.upstream.notes.values()] == ["edited"] * changes


def jwt(rig: Rig, count: int, cost: Cost) -> None:
    issuer = Issuer(rig.folder)
    rig.upstream.issuer_keys = issuer.keys()
    tokens = [issuer.token(f"agent{number}") for number in range(count)]
    auth = {"oauth": {"jwt": {"issuer": ISSUER, "jwksUrl": f"{rig.upstream.url}/keys"}}}
    manifest = rig.manifest(rig.target(), auth=auth, publicUrl=AUDIENCE.removesuffix("/mcp"))
    with rig.serving(manifest) as process, cost.of(process):
        for token in tokens:
            with closing(rig.connect(token=token)) as client:
                assert client.call("call_operation", operation="report", path={"loans": 2})["status"] == 200


def targets(rig: Rig, count: int, cost: Cost) -> None:
    paths = samples.resources(100)
    cost.of_start(rig, rig.manifest(*(rig.target(paths, name=f"api{number}") for number in range(count))))


def slow(rig: Rig, connections: int, cost: Cost) -> None:
    def wait(_: int) -> int:
        with closing(rig.connect()) as client:
            return int(client.call("call_operation", operation="slow", path={"ms": 2000})["status"])

    with rig.serving(rig.manifest(rig.target())) as process, ThreadPoolExecutor(connections) as pool, cost.of(process):
        assert set(pool.map(wait, range(connections))) == {200}


# Each job, with what it does and its usual size.
JOBS: dict[Callable[[Rig, int, Cost], None], tuple[str, int]] = {
    stdio: ("Calls over stdio, one after another", 1000),
    describe: ("describe_operation, by depth of schemas", 100),
    dispatcher_help: ("A dispatcher's help, by resources", 500),
    direct_tools: ("tools/list, by direct tools", 1000),
    select: ("select, by MB of reply", 1),
    yaml: ("Start and first search, by operations in YAML", 1000),
    upload: ("An upload, by MiB", 2),
    plan: ("plan_changes, by changes", 100),
    apply: ("apply_plan, by changes", 100),
    jwt: ("Calls, each with a new connection and a new RS256 token", 100),
    targets: ("Start and first search, by targets of 200 operations", 20),
    slow: ("Connections at once to an upstream that takes 2 s", 100),
}


def main() -> None:
    names = [job.__name__ for job in JOBS]
    parser = command_line(__doc__)
    parser.add_argument("--jobs", nargs="+", choices=names, default=names)
    parser.add_argument("--rounds", type=int, default=3, help="runs at each size; the median counts (default: 3)")
    options = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    def median_cost(job: Callable[[Rig, int, Cost], None], size: int) -> Cost:
        costs = [Cost() for _ in range(options.rounds)]
        for cost in costs:
            with rigged(options.binary) as rig:
                job(rig, size, cost)
        return sorted(costs, key=lambda cost: cost.cpu_ms)[len(costs) // 2]

    def pair(usual: float, tenfold: float) -> str:
        return f"{report.number(usual)} / {report.number(tenfold)}"

    rows = []
    for job, (title, size) in JOBS.items():
        if job.__name__ in options.jobs:
            print(f"measuring: {job.__name__}", file=sys.stderr)
            one, ten = median_cost(job, size), median_cost(job, size * 10)
            costs = [pair(one.wall_ms, ten.wall_ms), pair(one.cpu_ms, ten.cpu_ms), pair(one.peak_mib, ten.peak_mib)]
            rows.append([title, f"{size:,} / {size * 10:,}", *costs, f"{ten.cpu_ms / one.cpu_ms:.1f}"])
    print(report.markdown(["Job", "Size", "Time (ms)", "CPU (ms)", "Peak memory (MiB)", "Growth of CPU"], rows))
    print(f"\nMedians of {options.rounds} runs, on {report.machine()}.")


if __name__ == "__main__":
    main()
