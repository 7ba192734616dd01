"""From `helm install` to an official client reading a real Gitea through the gateway's Service."""

import gzip
import json
import os
import tarfile
from base64 import b64encode

import pytest

from support import call, connect

from .calls import Endpoint
from .kube import GATEWAYS, PATIENCE, Namespace, description, eventually, gateway, gitea_target, resource


@pytest.mark.anyio
async def test_a_client_reads_a_repository_through_the_service(ns: Namespace) -> None:
    # Text that was once decoded wrongly has characters that YAML forbids.
    about = "The team\xe2\x80\x99s repositories"
    dispatcher = {"name": "code", "description": about, "include": ["GET /repos/search", "GET /repos/{owner}/{repo}"]}
    ns.apply(gateway("git", targets=[gitea_target()], dispatchers=[dispatcher]))
    ns.kubectl("wait", "--for=condition=Ready", f"{GATEWAYS}/git", f"--timeout={PATIENCE}s")

    targets = [{"name": "git", "operations": 2, "state": "Ok"}]
    eventually(lambda: ns.get(GATEWAYS, "git")["status"]["targets"] == targets)
    status = ns.await_condition("git", "Degraded", "False")
    assert status["url"] == f"http://git.{ns.name}.svc:8080/mcp"
    heading, row = (line.split() for line in ns.kubectl("get", "mcpgw").splitlines())
    assert heading == ["NAME", "READY", "REASON", "URL", "REPLICAS", "AGE"]
    assert row[:5] == ["git", "True", "Serving", status["url"], "1"]

    # A Service can lag its pods' readiness.
    eventually(lambda: Endpoint(status["url"], ns.token).call("health"))
    async with connect(status["url"], token=ns.token) as client:
        assert "retrieve" in json.dumps(await call(client, "code", action="help"))
        found = await call(client, "search_operations", query="get a repository")
        operation = found["operations"][0]["operation"]
        assert operation == "GET /repos/{owner}/{repo}"
        read = await call(client, "call_operation", operation=operation, path={"owner": "tester", "repo": "sample"})
        assert read["body"]["full_name"] == "tester/sample"
    with pytest.raises(AssertionError, match="401"):
        Endpoint(status["url"], "not-the-token").call("health")


def test_the_image_holds_one_binary_and_is_not_for_root() -> None:
    with tarfile.open(os.environ["GATEWRIGHT_IMAGE_ARCHIVE"]) as archive:
        [manifest] = json.load(archive.extractfile("manifest.json") or pytest.fail("no manifest"))
        config = json.load(archive.extractfile(manifest["Config"]) or pytest.fail("no configuration"))
        files = []
        for name in manifest["Layers"]:
            with tarfile.open(fileobj=archive.extractfile(name)) as layer:
                files += [member.name for member in layer if member.size > 0]
    assert files == ["gatewright"]
    assert config["config"]["User"] == "65532:65532"


def test_a_changed_config_map_reaches_the_pods_and_a_broken_one_does_not(ns: Namespace) -> None:
    def publish(content: bytes) -> None:
        ns.apply(resource("v1", "ConfigMap", "api", binaryData={"api.gz": b64encode(gzip.compress(content)).decode()}))

    source = {"configMapKeyRef": {"name": "api", "key": "api.gz"}}
    publish(json.dumps(description("/user")).encode())
    ns.apply(gateway("git", targets=[gitea_target(openapi=source)]))
    endpoint = Endpoint(ns.await_ready("git")["url"], ns.token)
    pods = ns.pod_urls("git")

    publish(json.dumps(description("/user", "/version")).encode())
    eventually(lambda: endpoint.call("call_operation", operation="GET /api/v1/version")["body"]["version"])
    eventually(lambda: ns.get(GATEWAYS, "git")["status"]["targets"][0]["operations"] == 2)

    publish(b"{")
    ns.await_problem("git", "ReloadRefused", "last good", kind="Degraded")
    endpoint.read_user()
    assert ns.pod_urls("git") == pods
