"""Gives threads_test.cc a profile and its servers."""

from harness import run
from harness.programs import built


def test_threads_share_one_client(alice):
    done = run(built("tests/e2e/client/threads"), profile=alice, status=None)
    assert done.returncode == 0 and "[  PASSED  ] 1 test" in done.stdout, done.stdout + done.stderr
