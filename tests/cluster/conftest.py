import itertools
import os
from collections.abc import Generator, Iterator

import pytest

from support import missing

from . import add_ons
from .kube import GATEWAYS, HOME, Namespace, command, gateway, install_chart, usual_values

NUMBERS = itertools.count(1)


@pytest.fixture(scope="session")
def anyio_backend() -> str:
    return "asyncio"


@pytest.fixture(scope="session")
def operator() -> None:
    """One `helm install`, on a cluster that has nothing else."""
    if "NODE_IP" not in os.environ:
        missing("a Kubernetes node: run .ci/cluster")
    HOME.create()
    install_chart(usual_values())


@pytest.fixture(scope="session")
def add_on_crds(operator: None) -> None:
    add_ons.install()


@pytest.fixture
def ns(operator: None) -> Iterator[Namespace]:
    namespace = Namespace(f"test-{os.getpid()}-{next(NUMBERS)}").create()
    yield namespace
    namespace.kubectl("delete", GATEWAYS, "--all", "--wait=false")


@pytest.fixture
def serving(ns: Namespace) -> str:
    """The URL of a small gateway named `git`, once it is ready."""
    ns.apply(gateway("git"))
    url: str = ns.await_ready("git")["url"]
    return url


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport() -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Adds the cluster's state to a failure, since the node is gone by the time anyone reads it."""
    report = yield
    if report.failed and "NODE_IP" in os.environ:
        logs = ["logs", "--namespace=gatewright", "--selector=app.kubernetes.io/component=operator", "--tail=15"]
        for words in (["get", f"pods,{GATEWAYS}", "--all-namespaces", "--output=wide"], logs):
            try:
                report.sections.append((f"kubectl {words[0]}", command("kubectl", *words)))
            except AssertionError as error:
                report.sections.append((f"kubectl {words[0]}", str(error)))
    return report
