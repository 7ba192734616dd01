#!/usr/bin/env python3
"""Makes mixed calls for some minutes while the manifest, the description and the credential keep changing.

Fails on any wrong reply, on a reload that is refused, and if memory or descriptors grow. Needs Linux.
"""

import json
import random
import re
import secrets
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException

import report
import samples
from client import HANDSHAKE, STATELESS, Client, tool_result
from processes import command_line
from rig import PATHS, Rig, rigged

SECONDS_BETWEEN_CHANGES = 5
# By how much the last quarter of the run may exceed the second. The first is for warming up.
ALLOWED_GROWTH = 1.15


def read(client: Client, _: int) -> bool:
    return bool(client.call("call_operation", operation="report", path={"loans": 2})["body"] == samples.report(2))


def cut(client: Client, _: int) -> bool:
    return "truncated" in client.call("call_operation", operation="report", path={"loans": 224})


def select(client: Client, _: int) -> bool:
    result = client.call("call_operation", operation="report", path={"loans": 224}, select=["items.id"])
    return len(result["body"]["items"]) == 224


def upstream_error(client: Client, _: int) -> bool:
    call = {"name": "call_operation", "arguments": {"operation": "gone", "path": {"id": 1}}}
    return bool(tool_result(client.request("tools/call", call), is_error=True)["error"]["status"] == 404)


def search(client: Client, _: int) -> bool:
    return "/notes/" in client.call("search_operations", query="edit a note")["operations"][0]["operation"]


def describe(client: Client, _: int) -> bool:
    return "title" in json.dumps(client.call("describe_operation", operation="edit_note"))


def dispatcher_help(client: Client, _: int) -> bool:
    return "notes" in json.dumps(client.call("all", action="help"))


def list_tools(client: Client, _: int) -> bool:
    return "all" in [tool["name"] for tool in client.tools()]


def write(client: Client, worker: int) -> bool:
    note, title = {"id": worker}, secrets.token_hex(8)
    planned = client.call("call_operation", operation="edit_note", path=note, body={"title": title})
    client.call("apply_plan", plan=planned["plan"], summary=planned["summary"])
    return bool(client.call("call_operation", operation="get_note", path=note)["body"]["title"] == title)


# Each kind of call, and how often it is made.
MIX: dict[Callable[[Client, int], bool], int] = {
    read: 60,
    cut: 5,
    select: 5,
    upstream_error: 5,
    search: 10,
    describe: 5,
    dispatcher_help: 3,
    list_tools: 5,
    write: 2,
}


def work(rig: Rig, worker: int, deadline: float) -> Counter[str]:
    """Connects anew after every hundred calls, in either era of the protocol."""
    chance, outcomes = random.Random(worker), Counter[str]()
    while time.monotonic() < deadline:
        try:
            with closing(rig.connect(chance.choice([STATELESS, HANDSHAKE]))) as client:
                for kind in chance.choices(list(MIX), list(MIX.values()), k=100):
                    outcomes["right" if kind(client, worker) else f"{kind.__name__}: a wrong result"] += 1
        except (RuntimeError, OSError, HTTPException, LookupError) as error:
            outcomes[repr(error)[:300]] += 1
            time.sleep(0.1)
    return outcomes


def configure(rig: Rig, turn: int) -> str:
    credential = {"file": rig.write("credential", secrets.token_urlsafe())}
    target = rig.target({**PATHS, **samples.resources(200 + turn % 2)}, credential=credential)
    dispatcher = {"name": "all", "description": f"Everything, as of turn {turn}.", "include": ["* /**"]}
    return rig.manifest(target, dispatchers=[dispatcher], writes={"mode": "planned"})


def reloads(rig: Rig) -> Counter[str]:
    with closing(HTTPConnection("127.0.0.1", rig.admin_port, timeout=30)) as http:
        http.request("GET", "/metrics")
        counts = re.findall(r'gatewright_reloads_total\{outcome="(\w+)"\} (\d+)', http.getresponse().read().decode())
    return Counter({outcome: int(count) for outcome, count in counts})


def quarters(readings: list[float]) -> list[float]:
    return [
        statistics.median(readings[len(readings) * part // 4 : len(readings) * (part + 1) // 4]) for part in range(4)
    ]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--minutes", type=float, default=20, help="default: 20")
    parser.add_argument("--connections", type=int, default=16, help="default: 16")
    options = parser.parse_args()

    memory: list[float] = []
    descriptors: list[float] = []
    with rigged(options.binary) as rig, rig.serving(configure(rig, 0)) as gateway:
        deadline = time.monotonic() + options.minutes * 60
        with ThreadPoolExecutor(options.connections) as pool:
            workers = [pool.submit(work, rig, worker, deadline) for worker in range(options.connections)]
            while time.monotonic() < deadline or len(memory) < 4:
                time.sleep(1)
                memory.append(gateway.resident_mib())
                descriptors.append(gateway.descriptors())
                if len(memory) % SECONDS_BETWEEN_CHANGES == 0:
                    configure(rig, len(memory) // SECONDS_BETWEEN_CHANGES)
        outcomes, reloaded = sum((worker.result() for worker in workers), Counter[str]()), reloads(rig)

    right = outcomes.pop("right", 0)
    watched = {"Memory (MiB)": quarters(memory), "Descriptors": quarters(descriptors)}
    rows = [[name, *map(report.number, medians)] for name, medians in watched.items()]
    print(report.markdown(["Median", "First quarter", "Second", "Third", "Last"], rows))
    calls = f"{right:,} right and {outcomes.total():,} failed calls"
    print(f"\n{calls} and {reloaded['applied']} reloads in {options.minutes:g} minutes, on {report.machine()}.")

    faults = [f"{count} times: {fault}" for fault, count in outcomes.most_common(10)]
    faults += [f"{name} grew" for name, medians in watched.items() if medians[3] > medians[1] * ALLOWED_GROWTH]
    if reloaded["refused"] or not reloaded["applied"]:
        faults.append(f"reloads: {dict(reloaded)}")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
