import pytest

pytest.register_assert_rewrite("support")

from support import ALICE, BOB, fresh_copy  # noqa: E402


@pytest.fixture
def alice(sandbox, tmp_path):
    """A profile of the test's own, with nothing cached."""
    return fresh_copy(sandbox.users[ALICE], tmp_path / "alice")


@pytest.fixture
def bob(sandbox, tmp_path):
    return fresh_copy(sandbox.users[BOB], tmp_path / "bob")
