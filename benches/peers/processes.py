"""Starts a server, and reads what it costs from /proc. Linux only."""

import argparse
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]

Command = Sequence[str | Path]


def command_line(description: str | None) -> argparse.ArgumentParser:
    """The options that every benchmark takes."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--binary",
        type=lambda name: Path(name).resolve(),
        default=os.environ.get("GATEWRIGHT_BIN", str(PROJECT / "target/release/gatewright")),
        help="the gatewright to measure (default: $GATEWRIGHT_BIN, or the release build)",
    )
    return parser


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port: int = listener.getsockname()[1]
        return port


@dataclass(frozen=True)
class Process:
    pid: int

    def cpu_seconds(self) -> float:
        """User and system time of all its threads, to the nanosecond."""
        # The id that clock_getcpuclockid(3) gives.
        return time.clock_gettime(~self.pid << 3 | 2)

    def settle(self) -> None:
        """Waits for the end of calls that a run gave up on, which would slow down the next run."""
        for _ in range(100):
            before = self.cpu_seconds()
            time.sleep(0.03)
            if self.cpu_seconds() - before < 0.001:
                return

    def resident_mib(self) -> float:
        return self._status_mib("VmRSS")

    def peak_mib(self) -> float:
        return self._status_mib("VmHWM")

    def descriptors(self) -> int:
        return sum(1 for _ in Path(f"/proc/{self.pid}/fd").iterdir())

    def _status_mib(self, field: str) -> float:
        return int(Path(f"/proc/{self.pid}/status").read_text().partition(f"{field}:")[2].split()[0]) / 1024


@contextmanager
def listening(command: Command, port: int, env: Mapping[str, str] | None = None) -> Iterator[Process]:
    """Runs a server, from when it accepts connections. Its logs go to a file, as they would in use."""
    with tempfile.TemporaryFile() as log:
        server = subprocess.Popen(
            command, env={**os.environ, **(env or {})}, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        try:
            deadline = time.monotonic() + 120
            while not _accepts(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read(4000).decode(errors='replace')}")
                time.sleep(0.001)
            yield Process(server.pid)
        finally:
            server.kill()
            server.wait()


def _accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
