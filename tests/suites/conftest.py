from collections.abc import Iterator

import pytest

from support import Gateway, serving


@pytest.fixture(scope="session")
def anyio_backend() -> str:
    """Runs the tests that are marked `anyio`."""
    return "asyncio"


@pytest.fixture(scope="module")
def demo() -> Iterator[Gateway]:
    """The sample help desk, behind a gateway that asks for no token."""
    with serving("demo") as gateway:
        yield gateway
