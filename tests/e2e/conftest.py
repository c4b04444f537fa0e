import pytest
import sanitizers

pytest.register_assert_rewrite("harness")

from harness import Deployment, Sandbox  # noqa: E402

USERS = (
    "eng/alice@example.com",
    "eng/bob@example.com",
    "sales/carol@sales.example.com",
    "/dave@hq.example.com",
)


@pytest.fixture(scope="session", autouse=True)
def no_sanitizer_report(tmp_path_factory):
    """A server's report would otherwise end in its log, and an expected failure hide one."""
    folder = tmp_path_factory.mktemp("sanitizers")
    sanitizers.send_reports_to(folder)
    yield
    if reports := "".join(report.read_text() for report in folder.iterdir()):
        pytest.fail(reports, pytrace=False)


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
