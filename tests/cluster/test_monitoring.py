"""A real Prometheus, the chart's rules and dashboard, and traces."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from support import Json

from .calls import Endpoint, fetch
from .kube import CHART, Namespace, command, eventually, gateway
from .servers import otlp_receiver, running

PROMETHEUS = "127.0.0.1:9090"
RULES = CHART / "files/rules.yaml"
DASHBOARD = CHART / "files/dashboard.json"


def query(expression: str) -> list[Json]:
    series: list[Json] = json.loads(fetch(f"http://{PROMETHEUS}/api/v1/query", query=expression))["data"]["result"]
    return series


def await_series(expression: str) -> None:
    def check() -> bool:
        assert query(expression), f"no series for {expression}"
        return True

    eventually(check)


def scrape_configuration(ns: Namespace) -> Json:
    """Finds the `metrics` port of each Service, and labels it as a ServiceMonitor would."""
    meta = "__meta_kubernetes"
    places = {"names": [ns.name, "gatewright"]}
    job = {
        "job_name": "services",
        "kubernetes_sd_configs": [
            {"role": "endpoints", "kubeconfig_file": os.environ["KUBECONFIG"], "namespaces": places}
        ],
        "relabel_configs": [
            {"source_labels": [f"{meta}_endpoint_port_name"], "regex": "metrics", "action": "keep"},
            {"source_labels": [f"{meta}_namespace"], "target_label": "namespace"},
            {"source_labels": [f"{meta}_service_name"], "target_label": "job"},
            {"source_labels": [f"{meta}_pod_name"], "target_label": "pod"},
        ],
    }
    return {"global": {"scrape_interval": "2s"}, "rule_files": [str(RULES)], "scrape_configs": [job]}


def test_prometheus_scrapes_all_that_the_rules_and_the_dashboard_ask_for(
    ns: Namespace, serving: str, tmp_path: Path
) -> None:
    configuration = tmp_path / "prometheus.yml"
    configuration.write_text(json.dumps(scrape_configuration(ns)))
    flags = [f"--config.file={configuration}", f"--storage.tsdb.path={tmp_path}", f"--web.listen-address={PROMETHEUS}"]
    with running("prometheus", *flags):
        # Something for each counter to count: a call, an error and a refusal.
        endpoint = Endpoint(serving, ns.token)
        eventually(endpoint.read_user)
        with suppress(AssertionError):
            endpoint.call("call_operation", operation="GET /api/v1/user", query={"undeclared": 1})
        with suppress(AssertionError):
            Endpoint(serving, "not-the-token").call("health")

        eventually(lambda: len(query('up{job="gatewright-operator"} == 1')) == 2 and query('up{job="git"} == 1'))
        for name in set(re.findall(r"\b(?:gatewright|process)_\w+", RULES.read_text() + DASHBOARD.read_text())):
            await_series(name)
        for panel in json.loads(DASHBOARD.read_text())["panels"]:
            for target in panel["targets"]:
                expression = re.sub(r"\$(namespace|job)", ".*", target["expr"]).replace("$__rate_interval", "1m")
                await_series(expression)


def test_promtool_passes_the_rules() -> None:
    command("promtool", "check", "rules", RULES)
    command("promtool", "test", "rules", Path(__file__).with_name("alerts.yaml"))


def test_a_pod_sends_traces(ns: Namespace) -> None:
    with otlp_receiver() as (receiver, received):
        ns.apply(gateway("traced", tracing={"endpoint": receiver}))
        eventually(Endpoint(ns.await_ready("traced")["url"], ns.token).read_user)
        eventually(lambda: any("GET /api/v1/user" in str(batch.scope_spans) for batch in received))
    assert {item.key: item.value.string_value for item in received[0].resource.attributes}["service.name"] == "traced"
