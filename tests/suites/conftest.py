import pytest


@pytest.fixture(scope="session")
def anyio_backend() -> str:
    """Runs the tests that are marked `anyio`."""
    return "asyncio"
