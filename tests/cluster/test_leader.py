"""One replica of the operator leads, and another takes over."""

import os

from support import Json

from .calls import metric
from .kube import HOME, OPERATOR, Namespace, command, eventually, gateway, leader, operator_pods


def lease() -> Json:
    spec: Json = HOME.get("lease", OPERATOR)["spec"]
    return spec


def await_successor(ns: Namespace, before: Json, name: str) -> None:
    ns.apply(gateway(name, replicas=0))
    eventually(lambda: lease()["holderIdentity"] != before["holderIdentity"])
    ns.await_ready(name)
    eventually(lambda: sorted(metric(pod, "gatewright_operator_leader") for pod in operator_pods()) == [0, 1])


def test_a_leader_that_is_killed_or_stopped_is_replaced(ns: Namespace) -> None:
    container, before = leader()["status"]["containerStatuses"][0]["containerID"], lease()
    runtime = ["--address", f"{os.environ['CLUSTER_DIR']}/state/containerd.sock", "--namespace", "k8s.io"]
    command("ctr", *runtime, "tasks", "kill", "--signal", "SIGKILL", container.removeprefix("containerd://"))
    await_successor(ns, before, "after-a-kill")

    pod, before = leader()["metadata"]["name"], lease()
    HOME.kubectl("delete", "pod", pod)
    assert lease().get("holderIdentity") != before["holderIdentity"], "the Lease was not released"
    await_successor(ns, before, "after-a-stop")
