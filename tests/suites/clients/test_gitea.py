"""A real Gitea behind the gateway. `scripts/gitea.sh up` starts one and prints its settings."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from support import ERAS, Gateway, call, connect, missing, refusal, run, serving, write_manifest

pytestmark = pytest.mark.anyio

SAMPLE = {"owner": "tester", "repo": "sample"}
ISSUES = "GET /repos/{owner}/{repo}/issues"


def setting(name: str) -> str:
    return os.environ.get(name) or missing("a Gitea from scripts/gitea.sh")


def short_form(token_file: str | Path) -> list[str | Path]:
    place = ["--openapi", setting("GITEA_OPENAPI_URL"), "--base-url", setting("GITEA_URL")]
    return [*place, "--credential-file", token_file]


@pytest.fixture(scope="module")
def gateway(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gateway]:
    target = {
        "name": "git",
        "openapi": {"url": setting("GITEA_OPENAPI_URL")},
        "baseUrl": setting("GITEA_URL"),
        "credential": {"file": setting("GITEA_TOKEN_FILE"), "header": "Authorization", "prefix": "token "},
        "exclude": ["* /admin/**"],
    }
    spec = {"targets": [target], "dispatchers": [{"name": "code", "include": ["repository", "issue", "GET /user"]}]}
    with serving("serve", "-f", write_manifest(tmp_path_factory.mktemp("gitea"), spec)) as gateway:
        yield gateway


@pytest.mark.parametrize("era", ERAS)
async def test_help_then_search_then_a_read(gateway: Gateway, era: str) -> None:
    async with connect(gateway.url, mode=era) as client:
        assert "issues" in json.dumps(await call(client, "code", action="help"))
        found = await call(client, "search_operations", query="get a repository")
        assert "GET /repos/{owner}/{repo}" in [hit["operation"] for hit in found["operations"][:5]]
        repository = await call(client, "call_operation", operation="GET /repos/{owner}/{repo}", path=SAMPLE)
        assert repository["body"]["description"] == "A sample repository"


async def test_next_follows_link_headers_to_the_end(gateway: Gateway) -> None:
    arguments = {"operation": ISSUES, "path": SAMPLE, "query": {"state": "all", "limit": 1}, "select": ["number"]}
    numbers = []
    async with connect(gateway.url) as client:
        while arguments:
            page = await call(client, "call_operation", **arguments)
            numbers += [issue["number"] for issue in page["body"]]
            arguments = page.get("next", {})
    assert sorted(numbers) == [1, 2, 3]


async def test_a_file_comes_as_text(gateway: Gateway) -> None:
    async with connect(gateway.url) as client:
        path = {**SAMPLE, "filepath": "README.md"}
        readme = await call(client, "call_operation", operation="repoGetRawFile", path=path)
    assert readme["body"].startswith("# sample")


async def test_what_gitea_would_pass_over_or_allow_is_refused(gateway: Gateway) -> None:
    async with connect(gateway.url) as client:
        for query in [{"stat": "closed"}, {"state": "bogus"}, {"sudo": "tester"}]:
            error = await refusal(client, "call_operation", operation=ISSUES, path=SAMPLE, query=query)
            assert error["code"] == "invalid_arguments"
        error = await refusal(client, "call_operation", operation="GET /admin/users")
        assert error["code"] in {"forbidden", "unknown_operation"}


async def test_a_write_is_only_previewed(gateway: Gateway) -> None:
    labels = "/repos/{owner}/{repo}/labels"
    async with connect(gateway.url) as client:
        body = {"name": "previewed", "color": "#000000"}
        preview = await call(client, "call_operation", operation=f"POST {labels}", path=SAMPLE, body=body)
        assert "/api/v1/repos/tester/sample/labels" in json.dumps(preview)
        stored = await call(client, "call_operation", operation=f"GET {labels}", path=SAMPLE)
    assert [label["name"] for label in stored["body"]] == ["bug", "docs", "enhancement"]


async def test_a_refused_credential_leaves_search_working(tmp_path: Path) -> None:
    (tmp_path / "token").write_text("0" * 40)
    with serving("serve", *short_form(tmp_path / "token")) as gateway:
        async with connect(gateway.url) as client:
            assert (await refusal(client, "call_operation", operation="GET /user"))["code"] == "authentication_failed"
            [target] = (await call(client, "health"))["targets"]
            assert (target["reachable"], target["signed_in"]) == (True, False)
            assert (await call(client, "search_operations", query="list issues"))["operations"]


def test_a_manifest_from_init_signs_in_unaided(tmp_path: Path) -> None:
    manifest = tmp_path / "gateway.yaml"
    run("init", *short_form(setting("GITEA_TOKEN_FILE")), "--output", manifest)
    [target] = json.loads(run("check", "-f", manifest))["targets"]
    assert target["base_url"].rstrip("/") == setting("GITEA_URL") + "/api/v1"
    assert json.loads(run("health", "-f", manifest))["targets"][0]["signed_in"] is True
    assert json.loads(run("call", "GET", "/user", "-f", manifest))["body"]["login"] == setting("GITEA_USER")
