"""The CRDs of the Gateway API and the Prometheus Operator.

Their own are used where the folder of shared material has them. Elsewhere, CRDs of the same names that
take any content stand in: Traefik serves routes from those too, but the API server checks no field.
"""

import gzip
import json
import os
from pathlib import Path

from support import PROJECT, Json

from .kube import PATIENCE, command, resource

KINDS = {
    "gateway.networking.k8s.io": {
        "BackendTLSPolicy": "backendtlspolicies",
        "GRPCRoute": "grpcroutes",
        "Gateway": "gateways",
        "GatewayClass": "gatewayclasses",
        "HTTPRoute": "httproutes",
        "ReferenceGrant": "referencegrants",
        "TLSRoute": "tlsroutes",
    },
    "monitoring.coreos.com": {"PrometheusRule": "prometheusrules", "ServiceMonitor": "servicemonitors"},
}


def stand_in(group: str, kind: str, plural: str) -> Json:
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions: list[Json] = [
        {"name": name, "served": True, "storage": name == "v1", "schema": schema, "subresources": {"status": {}}}
        for name in ("v1", "v1beta1")
    ]
    scope = "Cluster" if kind == "GatewayClass" else "Namespaced"
    spec = {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": versions}
    crd = resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}", spec=spec)
    crd["metadata"]["annotations"] = {"api-approved.kubernetes.io": "unapproved, a stand-in for tests"}
    return crd


def install() -> None:
    real = Path(os.environ.get("GATEWRIGHT_SHARED", PROJECT.parent / "shared"), "cluster-crds.yaml.gz")
    stand_ins = (stand_in(group, *kind) for group, kinds in KINDS.items() for kind in kinds.items())
    crds = gzip.decompress(real.read_bytes()).decode() if real.exists() else "\n".join(map(json.dumps, stand_ins))
    command("kubectl", "apply", "--server-side", "-f", "-", stdin=crds)
    command("kubectl", "wait", "--for=condition=Established", "crd", "--all", f"--timeout={PATIENCE}s")
