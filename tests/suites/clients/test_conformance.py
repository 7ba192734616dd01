"""The official conformance suite: every scenario that a server of tools can run without the suite's fixtures."""

import json
from pathlib import Path

import pytest

from support import NEWEST, Gateway, output_of

SCENARIOS = {
    "2025-06-18": ["server-initialize", "ping", "tools-list"],
    "2025-11-25": ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"],
    NEWEST: [
        "server-stateless",
        "tools-list",
        "dns-rebinding-protection",
        "http-header-validation",
        "server-sse-multiple-streams",
        "caching",
    ],
}
EXPECTED_FAILURES = Path(__file__).with_name("expected-failures.yaml")


@pytest.mark.parametrize(
    ("revision", "scenario"), [(revision, name) for revision, names in SCENARIOS.items() for name in names]
)
def test_scenario(demo: Gateway, tmp_path: Path, revision: str, scenario: str) -> None:
    output_of(
        *("conformance", "server", "--url", demo.url, "--scenario", scenario, "--spec-version", revision),
        *("--expected-failures", EXPECTED_FAILURES, "--output-dir", tmp_path),
    )
    [checks] = tmp_path.rglob("checks.json")
    assert "SUCCESS" in [check["status"] for check in json.loads(checks.read_text())]
