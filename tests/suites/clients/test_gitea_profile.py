"""The Gitea profile on a real Gitea. Each test has an organisation of its own."""

import base64
import json
import secrets
from collections.abc import Iterator
from pathlib import Path

import httpx2
import pytest
from mcp import Client
from test_gitea import setting

from support import Gateway, Json, call, connect, refusal, serving

pytestmark = pytest.mark.anyio

ISSUE = "/repos/{owner}/{repo}/issues/{index}"


@pytest.fixture(scope="module")
def gateway() -> Iterator[Gateway]:
    place = ["--base-url", setting("GITEA_URL"), "--credential-file", setting("GITEA_TOKEN_FILE")]
    with serving("serve", "--profile", "gitea", *place, "--writes", "planned") as gateway:
        yield gateway


@pytest.fixture(scope="module")
def gitea() -> Iterator[httpx2.Client]:
    headers = {"Authorization": f"token {Path(setting('GITEA_TOKEN_FILE')).read_text().strip()}"}
    with httpx2.Client(base_url=f"{setting('GITEA_URL')}/api/v1", headers=headers, timeout=60, trust_env=False) as api:
        yield api


@pytest.fixture
def repo(gitea: httpx2.Client) -> Iterator[Json]:
    """Has the label `bug`, its organisation's label `shared`, and two issues, the first a bug."""
    owner = f"org-{secrets.token_hex(4)}"
    gitea.post("/orgs", json={"username": owner}).raise_for_status()
    gitea.post(f"/orgs/{owner}/repos", json={"name": "app", "auto_init": True, "private": True}).raise_for_status()
    gitea.post(f"/orgs/{owner}/labels", json={"name": "shared", "color": "#00ff00"}).raise_for_status()
    bug = gitea.post(f"/repos/{owner}/app/labels", json={"name": "bug", "color": "#ff0000"}).json()["id"]
    for title, labels in [("It crashes", [bug]), ("A wish", [])]:
        gitea.post(f"/repos/{owner}/app/issues", json={"title": title, "labels": labels}).raise_for_status()
    yield {"owner": owner, "repo": "app"}
    gitea.delete(f"/repos/{owner}/app")
    gitea.delete(f"/orgs/{owner}")


async def apply(client: Client, plan: Json) -> Json:
    run = await call(client, "apply_plan", plan=plan["plan"], summary=plan["summary"])
    assert run["outcome"] == "applied"
    return run


async def test_no_administration_token_or_sudo_is_within_reach(gateway: Gateway, repo: Json) -> None:
    async with connect(gateway.url) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        assert tools[-4:] == ["repositories", "issues", "pull_requests", "organizations"]
        assert (await call(client, "health"))["targets"][0]["signed_in"] is True
        for path in [
            "/admin/users",
            "/users/{username}/tokens",
            "/user/actions/runners/registration-token",
            "/repos/{owner}/{repo}/actions/runners/registration-token",
            "/repos/{owner}/{repo}/hooks",
        ]:
            assert (await refusal(client, "call_operation", operation=f"GET {path}"))["code"] == "forbidden"
        for sudo in [{"query": {"sudo": "other"}}, {"header": {"Sudo": "other"}}]:
            error = await refusal(client, "call_operation", operation="GET /user", **sudo)
            assert error["code"] == "invalid_arguments"


async def test_lists_are_lean_and_their_filters_are_checked(gateway: Gateway, gitea: httpx2.Client, repo: Json) -> None:
    async with connect(gateway.url) as client:
        listing: Json = {"resource": "issues", "action": "list", "path": repo}
        lean = (await call(client, "issues", **listing))["body"]
        assert lean[1]["labels"] == [{"name": "bug"}]
        assert len(json.dumps(lean)) * 3 < len(gitea.get(f"/repos/{repo['owner']}/app/issues").text)
        found = await call(client, "issues", **listing, query={"labels": "Bug"})
        assert [issue["number"] for issue in found["body"]] == [1]
        # Gitea's filter ignores an organisation's label, as it does one that does not exist.
        for name in ["bugg", "bug,shared"]:
            assert (await refusal(client, "issues", **listing, query={"labels": name}))["code"] == "invalid_reference"
        for query in [{"state": "bogus"}, {"label": "bug"}]:
            assert (await refusal(client, "issues", **listing, query=query))["code"] == "invalid_arguments"


async def test_names_are_looked_up_across_all_pages(gateway: Gateway, gitea: httpx2.Client, repo: Json) -> None:
    for name in [*(f"area {number}" for number in range(55)), "zone", "zone"]:
        gitea.post(f"/repos/{repo['owner']}/app/labels", json={"name": name, "color": "#0000ff"}).raise_for_status()
    async with connect(gateway.url) as client:
        found = await call(client, "issues", resource="issues", action="list", path=repo, query={"labels": "zone"})
        assert found["body"] == []
        report = (await call(client, "issues", resource="labels", action="duplicates", path=repo))["body"]
        assert (report["compared"], [group["differ_in"] for group in report["results"]]) == (58, ["nothing"])
        twice = {"operation": f"PUT {ISSUE}/labels", "path": {**repo, "index": 1}, "body": {"labels": ["zone"]}}
        assert (await refusal(client, "call_operation", **twice))["code"] == "invalid_reference"


async def test_labels_and_assignees_change_and_roll_back(gateway: Gateway, gitea: httpx2.Client, repo: Json) -> None:
    def state() -> tuple[list[str], list[str], str | None]:
        issue = gitea.get(ISSUE.format(**path)).json()
        people = [person["login"] for person in issue["assignees"] or []]
        return sorted(label["name"] for label in issue["labels"]), people, (issue["milestone"] or {}).get("title")

    path = {**repo, "index": 1}
    gitea.post(f"/repos/{repo['owner']}/app/milestones", json={"title": "Spring"}).raise_for_status()
    labels, edit = {"operation": f"PUT {ISSUE}/labels", "path": path}, {"operation": f"PATCH {ISSUE}", "path": path}
    async with connect(gateway.url) as client:
        unknown = await refusal(client, "call_operation", **labels, body={"labels": [999999]})
        assert unknown["code"] == "invalid_reference"
        assert (await refusal(client, "call_operation", **edit, body={"labels": []}))["code"] == "invalid_arguments"
        changes = [
            {"operation": "add_issue_labels", "path": path, "body": {"labels": ["shared"]}},
            {**edit, "body": {"assignees": {"$add": ["tester"]}, "milestone": "Spring"}},
        ]
        run = await apply(client, await call(client, "plan_changes", changes=changes))
        assert state() == (["bug", "shared"], ["tester"], "Spring")
        await apply(client, await call(client, "plan_rollback", run=run["run"]))
        assert state() == (["bug"], [], None)


async def test_what_a_post_destroys_or_publishes_is_withheld(gateway: Gateway, repo: Json) -> None:
    files = {"operation": "POST /repos/{owner}/{repo}/contents", "path": repo}
    merge = {"operation": "POST /repos/{owner}/{repo}/pulls/{index}/merge", "path": {**repo, "index": 3}}
    async with connect(gateway.url) as client:
        for write in [
            {**files, "body": {"files": [{"operation": "delete", "path": "README.md", "sha": "0"}]}},
            {**merge, "body": {"Do": "merge", "delete_branch_after_merge": True}},
            {"operation": "PATCH /repos/{owner}/{repo}", "path": repo, "body": {"private": False}},
        ]:
            assert (await refusal(client, "call_operation", **write))["code"] == "forbidden"
        plan = await call(client, "call_operation", **merge, body={"Do": "merge"})
        assert plan["changes"][0]["request"]["body"]["delete_branch_after_merge"] is False

        file = {"operation": "create", "path": "docs/a b.txt", "content": base64.b64encode(b"hello").decode()}
        await apply(client, await call(client, "call_operation", **files, body={"files": [file]}))
        read = await call(client, "repositories", action="read_file", path={**repo, "filepath": "docs/a b.txt"})
        assert read["body"] == "hello"
