#!/usr/bin/env python3
"""Installs the peers, measures them beside Gatewright in one run, prints a table and draws a chart.

Needs Linux, wrk, nginx, npm and cargo. The peers are kept in $PEERS_DIR (default: ~/.cache/gatewright-peers).
Each figure is the median of interleaved rounds, in the peer's best mode for that figure.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import contenders
import install
import load
import nginx
import report
import samples
from client import Client, Json
from contenders import EMOJIS, FLOOR, GATEWRIGHT, LARGE, PEERS, SMALL, Contender
from load import Load, Run
from processes import PROJECT, Process, command_line, free_port

REPLIES = {SMALL: samples.report(2), LARGE: samples.report(224), EMOJIS: samples.report(2)}
CONNECTIONS = 32

# A contender's name, and which of its modes.
Mode = tuple[str, int]
OWN = (GATEWRIGHT, 0)


@dataclass(frozen=True)
class Serving:
    contender: Contender
    process: Process
    port: int
    client: Client

    def fetching(self, path: str) -> Load:
        return load.through_mcp(self.process, self.port, self.contender, self.client, path, REPLIES[path])

    def searching(self) -> Load:
        lines = (PROJECT / "benches/queries/tuning/microsoft-graph.tsv").read_text().splitlines()
        calls: list[Json] = [contenders.tool("search_operations", query=line.split("\t")[0]) for line in lines]
        self.client.call("search_operations", query="builds the index")
        return load.of_calls(self.process, self.port, self.client, calls, 0, r"\"effect\"")


@dataclass
class Comparison:
    binary: Path
    names: list[str]
    seconds: int
    rounds: int
    upstream: Process
    upstream_port: int
    readings: dict[str, dict[Mode, list[float]]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))

    def modes(self, *, large: bool) -> dict[Mode, Contender]:
        peers = [mode for name in self.names if name in PEERS for mode in contenders.modes(name, large=large)]
        return {(each.name, index): each for index, each in enumerate([contenders.gatewright(self.binary), *peers])}

    @contextmanager
    def serving(self, modes: Mapping[Mode, Contender], description: Path) -> Iterator[dict[Mode, Serving]]:
        with ExitStack() as stack:
            servers = {}
            for mode, contender in modes.items():
                port = free_port()
                process = stack.enter_context(contender.serving(port, description, self.upstream_port))
                client = stack.enter_context(closing(contender.connect(port)))
                client.tools()
                # An idle connection may not last until the next server has started. Its session does.
                client.hang_up()
                servers[mode] = Serving(contender, process, port, client)
            yield servers

    @contextmanager
    def small_api(self, path: str) -> Iterator[dict[Mode, Load]]:
        """Every contender in front of an API of one operation, and the load that fetches this path."""
        paths = {"/reports/{size}": {"get": samples.operation("report", "size", "string")}}
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            description = Path(folder, "reports.json")
            description.write_text(json.dumps(samples.description(paths)))
            servers = stack.enter_context(self.serving(self.modes(large=False), description))
            loads = {mode: server.fetching(path) for mode, server in servers.items()}
            if FLOOR in self.names:
                port = free_port()
                proxy = stack.enter_context(nginx.proxy(port, self.upstream_port))
                loads[FLOOR, 0] = load.plain(proxy, port, path, REPLIES[path])
            yield loads

    def interleaved(self, loads: Mapping[Mode, Load], connections: int) -> Iterator[tuple[Mode, Run]]:
        """After a round that only warms up pools and JIT compilers."""
        for (name, _), put_load in loads.items():
            put_load(connections, 5 if name == contenders.JIT_COMPILED else 1)
        for _ in range(self.rounds):
            for mode, put_load in loads.items():
                yield mode, put_load(connections, self.seconds)

    def small(self) -> None:
        """Gatewright's other calls are judged against these, so they take their turns among them."""
        own = {OWN: contenders.gatewright(self.binary)}
        with (
            self.small_api(SMALL) as loads,
            self.serving(own, install.github_description()) as github,
            self.serving(own, install.graph_description()) as graph,
        ):
            others = {("cpu_github", 0): github[OWN].fetching(EMOJIS), ("search", 0): graph[OWN].searching()}
            for mode, run in self.interleaved(loads | others, CONNECTIONS):
                if mode in others:
                    self.readings[mode[0]][OWN].append(run.cpu_us_per_call)
                else:
                    self.readings["cpu"][mode].append(run.cpu_us_per_call)
                    self.readings["rate"][mode].append(run.calls_per_second)

    def large(self) -> None:
        with self.small_api(LARGE) as loads:
            # With more, the calls in flight at the end would be too large a share of a slow server's.
            for mode, run in self.interleaved(loads, 1):
                self.readings["cpu_large"][mode].append(run.cpu_us_per_call)

    def latency(self) -> None:
        """Less the latency of the same client when it calls the upstream directly, in the same round."""
        on_stream = [mode for mode, contender in self.modes(large=False).items() if contender.on_stream]
        by_wrk, by_python = ("upstream", 0), ("upstream", 1)
        direct = {
            mode: load.plain(self.upstream, self.upstream_port, SMALL, REPLIES[SMALL], by_wrk=mode == by_wrk)
            for mode in [by_wrk, by_python]
        }
        runs: dict[Mode, list[Run]] = defaultdict(list)
        with self.small_api(SMALL) as loads:
            for mode, run in self.interleaved(direct | loads, 1):
                runs[mode].append(run)
        for mode in loads:
            for run, bare in zip(runs[mode], runs[by_python if mode in on_stream else by_wrk], strict=True):
                self.readings["p50"][mode].append(run.p50_us - bare.p50_us)
                self.readings["p99"][mode].append(run.p99_us - bare.p99_us)

    def start(self) -> None:
        description, modes = install.github_description(), self.modes(large=True)
        for _ in range(self.rounds):
            for mode, contender in modes.items():
                port, began = free_port(), time.perf_counter()
                with (
                    contender.serving(port, description, self.upstream_port),
                    closing(contender.connect(port)) as client,
                ):
                    listed = client.request("tools/list", {})
                    self.readings["start"][mode].append((time.perf_counter() - began - client.waited) * 1e3)
                if not json.loads(listed)["result"]["tools"]:
                    raise RuntimeError(f"{contender.name} lists no tools")

    def github(self) -> None:
        with self.serving(self.modes(large=True), install.github_description()) as servers:
            loads = {mode: server.fetching(EMOJIS) for mode, server in servers.items()}
            for mode, run in self.interleaved(loads, CONNECTIONS):
                if mode != OWN:
                    self.readings["cpu_github"][mode].append(run.cpu_us_per_call)
                self.readings["memory"][mode].append(servers[mode].process.resident_mib())

    def call(self) -> None:
        place = [f"--openapi={install.github_description()}", f"--base-url=http://127.0.0.1:{self.upstream_port}"]
        for _ in range(5 * self.rounds):
            began = time.perf_counter()
            printed = subprocess.check_output([str(self.binary), "call", f"GET {EMOJIS}", *place])
            self.readings["call"][OWN].append((time.perf_counter() - began) * 1e3)
            if not load.holds(json.loads(printed), REPLIES[EMOJIS]):
                raise RuntimeError(f"the result lacks the upstream's data: {printed[:400]!r}")

    def figures(self) -> report.Figures:
        figures: dict[str, dict[str, float]] = defaultdict(dict)
        for row in report.ROWS:
            medians = [(statistics.median(values), name) for (name, _), values in self.readings[row.key].items()]
            # From the worst to the best, so that a contender's best mode is the one that stays.
            for median, name in sorted(medians, reverse=not row.higher_is_better):
                figures[row.key][name] = median
        return dict(figures)


def main() -> None:
    steps = ["small", "large", "latency", "start", "github", "call"]
    parser = command_line(__doc__)
    parser.add_argument("--peers", nargs="*", choices=[*PEERS, FLOOR], default=[*PEERS, FLOOR])
    parser.add_argument("--rows", nargs="+", choices=steps, default=steps, help="what to measure (default: all)")
    parser.add_argument("--seconds", type=int, default=2, help="the length of one run (default: 2)")
    parser.add_argument("--rounds", type=int, default=3, help="runs for each figure (default: 3)")
    parser.add_argument("--chart", type=Path, default=PROJECT / "target/peers.svg", help="default: target/peers.svg")
    options = parser.parse_args()

    names, port = [GATEWRIGHT, *options.peers], free_port()
    with nginx.upstream(port, REPLIES) as upstream:
        comparison = Comparison(options.binary, names, options.seconds, options.rounds, upstream, port)
        for step in options.rows:
            print(f"measuring: {step}", file=sys.stderr)
            getattr(comparison, step)()
    print(report.table(comparison.figures(), names))
    print(f"\nMedians of {options.rounds} runs of {options.seconds} s, on {report.machine()}.")
    options.chart.parent.mkdir(parents=True, exist_ok=True)
    options.chart.write_text(report.chart(comparison.figures()))


if __name__ == "__main__":
    main()
