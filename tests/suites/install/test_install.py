"""What users install is whole."""

import re
import shutil
from pathlib import Path

import pytest

from support import BINARY, PROJECT, call, connect, output_of, serving


def test_the_package_holds_every_file_that_the_build_reads() -> None:
    listing = output_of("cargo", "package", "--list", "--allow-dirty", "--manifest-path", PROJECT / "Cargo.toml")
    packaged = {PROJECT / name for name in listing.splitlines()}
    # Cargo leaves a make rule beside the binary, which names the sources and all that they embed.
    rule = BINARY.with_suffix(".d").read_text().strip().partition(": ")[2]
    read = {Path(name.replace("\\ ", " ")).resolve() for name in re.split(r"(?<!\\) ", rule)}
    assert PROJECT / "src/demo/openapi.yaml" in read
    assert {file for file in read if file.is_file()} - packaged == set()


@pytest.mark.anyio
async def test_the_static_binary_runs_the_demo_alone_in_an_empty_root(tmp_path: Path) -> None:
    shutil.copy(BINARY, tmp_path / "gatewright")
    program = ["env", "-i", "unshare", "--map-root-user", f"--root={tmp_path}", "/gatewright"]
    with serving("demo", program=program) as gateway:
        async with connect(gateway.url) as client:
            ticket = await call(client, "call_operation", operation="getTicket", path={"id": 2})
    assert ticket["body"]["title"] == "VPN drops every hour"
