import pytest

pytest.register_assert_rewrite("harness")

from harness import Deployment, Sandbox  # noqa: E402

USERS = (
    "eng/alice@example.com",
    "eng/bob@example.com",
    "sales/carol@sales.example.com",
    "/dave@hq.example.com",
)


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    """Shared by a module's tests, so they must leave its servers running and its users whole."""
    with Sandbox(tmp_path_factory.mktemp("sandbox"), *USERS) as running:
        yield running


@pytest.fixture
def own_sandbox(tmp_path):
    with Sandbox(tmp_path / "sandbox", *USERS) as running:
        yield running


@pytest.fixture
def deployment(tmp_path):
    """Nothing is initialised or running yet; whatever the test starts is killed afterwards."""
    with Deployment(tmp_path / "deployment") as made:
        yield made
