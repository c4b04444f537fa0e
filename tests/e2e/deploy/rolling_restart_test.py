"""Replicas on PostgreSQL restart one after another, while clients keep asking for keys."""

import subprocess

from harness import wait_for
from harness.programs import DEADLINE, environment
from sanitizers import LAUNCHER
from storage.postgres import Postgres
from tools import running

ROUNDS = 3


def start_replicas(deployment, postgres):
    deployment.init_root().start()
    first = deployment.server(
        "eng", store={"postgres": postgres.connection()}, audit={"chain": "a"}
    )
    replicas = [first, deployment.replica(first, audit={"chain": "b"})]
    deployment.add_department(*replicas)
    for replica in replicas:
        replica.start()
    return replicas


def test_a_rolling_restart_fails_no_call(deployment):
    with Postgres() as postgres:
        replicas = start_replicas(deployment, postgres)
        alice = environment(deployment.profile("alice@example.com")) | {
            "PYTHONPATH": "client/python"
        }
        command = [*LAUNCHER, "-B", "tests/e2e/deploy/steady_client.py"]
        with running(*command, env=alice, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:

            def issued(replica):
                return replica.metric("latte_extract_duration_seconds_count")

            def wait_until_busy(replica):
                before = issued(replica)
                wait_for(lambda: issued(replica) > before + 100, "the load")

            # Clients stay with the replica that answered last, so each restart moves them all.
            wait_for(lambda: any(map(issued, replicas)), "the load")
            for replica in sorted(replicas, key=issued, reverse=True) * ROUNDS:
                wait_until_busy(replica)
                assert replica.stop() == 0
                replica.start()
            output, _ = client.communicate(timeout=DEADLINE)
        assert client.returncode == 0

        received = int(output)
        assert received > 100 * len(replicas) * ROUNDS
        assert len(replicas[0].audit(identity="eng/alice@example.com", outcome="ok")) >= received
        replicas[0].local("audit", "verify")
