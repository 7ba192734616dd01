"""The chart, the plain manifests, the Compose file and the release workflow."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest

from support import PROJECT

from .calls import Endpoint, steady_calls
from .kube import (
    CHART,
    GATEWAYS,
    HOME,
    OPERATOR,
    CommandError,
    Namespace,
    command,
    eventually,
    gateway,
    gateway_spec,
    install_chart,
    operator_pods,
    usual_values,
)

DEPLOY = PROJECT / "deploy"
MONITORING = {
    part: {"enabled": True, "labels": {"release": "mine"}} for part in ("serviceMonitor", "rules", "dashboard")
}


def operator_may(verb: str, what: str, namespace: str) -> bool:
    account = f"--as=system:serviceaccount:gatewright:{OPERATOR}"
    try:
        return command("kubectl", "auth", "can-i", verb, what, f"--namespace={namespace}", account).strip() == "yes"
    except CommandError as error:
        if "\nno" not in str(error):
            raise
        return False


def test_the_chart_passes_lint_and_its_schema_refuses_a_typo() -> None:
    command("helm", "lint", "--strict", "--kube-version=1.34", CHART)
    with pytest.raises(CommandError, match="watchNamespace"):
        command("helm", "template", CHART, "--kube-version=1.34", "--set=watchNamespace=a")


def test_the_generated_files_are_current(tmp_path: Path) -> None:
    folders = ("charts", "crds", "deploy", "docs", "scripts")
    for folder in folders:
        shutil.copytree(PROJECT / folder, tmp_path / folder)
    command(tmp_path / "scripts/generate.sh")
    for folder in folders:
        try:
            command("diff", "--recursive", PROJECT / folder, tmp_path / folder)
        except CommandError as difference:
            pytest.fail(f"run scripts/generate.sh, with helm on PATH: {difference}")


def test_the_build_context_has_all_that_cargo_asks_for(tmp_path: Path) -> None:
    admitted = [line[1:] for line in (PROJECT / ".dockerignore").read_text().splitlines() if line.startswith("!")]
    for name in admitted:
        (tmp_path / name).symlink_to(PROJECT / name)
    command("cargo", "metadata", "--no-deps", "--offline", f"--manifest-path={tmp_path}/Cargo.toml")
    for source in PROJECT.glob("src/**/*.rs"):
        for included in re.findall(r'include_(?:str|bytes)!\("([^"]+)"', source.read_text()):
            top = (source.parent / included).resolve().relative_to(PROJECT).parts[0]
            assert top in admitted or "tests" in str(source.relative_to(PROJECT)), f"{source} includes {included}"


def test_the_release_workflow_passes_actionlint() -> None:
    command("actionlint", *PROJECT.glob(".github/workflows/*.yml"))


@pytest.mark.parametrize("files", [["compose.yaml"], ["compose.yaml", "credential.yaml"]])
def test_compose_takes_its_files(files: list[str]) -> None:
    settings = ["OPENAPI_URL=http://api/openapi.json", "BASE_URL=http://api"]
    chosen = [f"--file={DEPLOY / 'compose' / file}" for file in files]
    service = json.loads(command("env", *settings, "docker-compose", *chosen, "config", "--format=json"))["services"]
    assert [port["host_ip"] for port in service["gateway"]["ports"]] == ["127.0.0.1"]
    mounted = {f"/run/secrets/{secret['source']}" for secret in service["gateway"]["secrets"]}
    assert mounted == {value for name, value in service["gateway"]["environment"].items() if name.endswith("_FILE")}
    assert len(mounted) == len(files)


@pytest.mark.usefixtures("add_on_crds")
def test_the_operator_makes_all_that_the_examples_ask_for(ns: Namespace) -> None:
    ns.kubectl("apply", "-f", DEPLOY / "examples")
    for example in ns.find(GATEWAYS):
        # The only thing that they lack is what their comments say to create.
        ns.await_condition(example["metadata"]["name"], "Ready", "False", "SecretMissing")
        ns.await_condition(example["metadata"]["name"], "Degraded", "False")


@pytest.mark.usefixtures("operator")
def test_the_operator_has_no_verb_on_secrets() -> None:
    assert operator_may("list", "pods", "default")
    for verb in ("get", "list", "watch", "create"):
        assert not operator_may(verb, "secrets", "gatewright")


@pytest.fixture
def chart_restored() -> Iterator[None]:
    yield
    install_chart(usual_values())


@pytest.mark.usefixtures("add_on_crds", "chart_restored")
def test_gateways_outlive_an_upgrade_an_uninstall_and_a_move_to_plain_manifests(
    ns: Namespace, serving: str, tmp_path: Path
) -> None:
    endpoint, pods = Endpoint(serving, ns.token), ns.pod_urls("git")
    eventually(endpoint.read_user)
    HOME.await_ready("from-values")
    from_values = HOME.get(GATEWAYS, "from-values")["metadata"]["uid"]

    with steady_calls(endpoint):
        changed = {"from-values": {"spec": gateway_spec(replicas=0, podLabels={"team": "ai"})}}
        install_chart({"gateways": changed, "watchNamespaces": [ns.name, HOME.name], "monitoring": MONITORING})
        ns.apply(gateway("listed", replicas=0))
        ns.await_ready("listed")
        HOME.await_ready("from-values")
        assert HOME.get("deployment", "from-values")["spec"]["template"]["metadata"]["labels"]["team"] == "ai"
        assert len(HOME.find("servicemonitors,prometheusrules,configmaps", "--selector=release=mine")) == 3
        assert not operator_may("list", "pods", "default")

        command("helm", "uninstall", "gatewright", "--namespace=gatewright")
        eventually(lambda: operator_pods() == [])

        overlay = {
            "resources": [os.path.relpath(DEPLOY / "operator", tmp_path)],
            "images": [{"name": "localhost/gatewright", "newTag": "test"}],
        }
        (tmp_path / "kustomization.yaml").write_text(json.dumps(overlay))
        command("kubectl", "apply", "-k", tmp_path)
        try:
            ns.apply(gateway("plain", replicas=0))
            ns.await_ready("plain")
            ns.await_ready("git")
        finally:
            command("kubectl", "delete", "-f", DEPLOY / "operator/operator.yaml")
    assert ns.pod_urls("git") == pods
    assert HOME.get(GATEWAYS, "from-values")["metadata"]["uid"] == from_values
