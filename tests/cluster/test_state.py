"""Plans and the journal, which outlive any pod."""

import os
from pathlib import Path

from support import Json, run

from .calls import Endpoint, fetch
from .kube import GATEWAYS, Namespace, eventually, gateway, gitea_target, secret_key
from .servers import postgres

LABELS = "/repos/{owner}/{repo}/labels"
WRITING: Json = {"targets": [gitea_target(include=[f"* {LABELS}/**", f"* {LABELS}"])], "writes": {"mode": "planned"}}


def plan_a_label(endpoint: Endpoint, name: str) -> Json:
    path, body = {"owner": "tester", "repo": "sample"}, {"name": name, "color": "#00aabb"}
    return endpoint.call("call_operation", operation=f"POST {LABELS}", path=path, body=body)


def apply_plan(endpoint: Endpoint, plan: Json) -> Json:
    return endpoint.call("apply_plan", plan=plan["plan"], summary=plan["summary"])


def labels_in_gitea() -> str:
    return fetch(f"{os.environ['GITEA_URL']}/api/v1/repos/tester/sample/labels")


def test_a_plan_made_on_one_replica_is_applied_on_the_other(ns: Namespace, tmp_path: Path) -> None:
    run("keys", "--output", tmp_path / "keys")
    with postgres() as url:
        ns.set_secret("clients", database=url, keys=(tmp_path / "keys").read_text())
        state = {"postgres": secret_key("clients", "database")}
        ns.apply(gateway("git", replicas=2, state=state, keys=secret_key("clients", "keys"), **WRITING))
        ns.await_ready("git")
        one, other = (Endpoint(url, ns.token) for url in ns.pod_urls("git"))

        plan = plan_a_label(one, ns.name)
        assert ns.name not in labels_in_gitea()
        applied = apply_plan(other, plan)
        assert applied["outcome"] == "applied"
        assert labels_in_gitea().count(ns.name) == 1
        assert applied["run"] in str(one.call("list_runs"))
        ns.await_condition("git", "Degraded", "False")
    ns.await_problem("git", "StoreUnavailable", "check spec.state", kind="Degraded")


def test_a_volume_outlives_its_gateway(ns: Namespace) -> None:
    def start() -> Endpoint:
        ns.apply(gateway("git", state={"volume": {}}, **WRITING))
        ns.await_ready("git")
        return Endpoint(ns.pod_urls("git")[0], ns.token)

    plan = plan_a_label(start(), ns.name)
    ns.kubectl("delete", GATEWAYS, "git")
    eventually(lambda: ns.find("pods") == [])
    assert apply_plan(start(), plan)["outcome"] == "applied"
    assert ns.name in labels_in_gitea()
