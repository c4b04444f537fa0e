"""Measures what docs/sizing.md starts from: one user's fetch, to a department on PostgreSQL."""

import os
import tempfile
from pathlib import Path

from harness import Deployment, latte
from storage.postgres import Postgres

USERS = 500
CHAIN = "latte-pkg-0"


def database_cpu_seconds(postgres):
    """Of all its processes, those that have ended included."""
    first = (postgres.directory / "data/postmaster.pid").read_text().split()[0]
    ticks = 0
    for pid in [first, *Path(f"/proc/{first}/task/{first}/children").read_text().split()]:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def totals(eng, postgres):
    return {
        "server CPU, ms": 1000 * eng.metric("process_cpu_seconds_total"),
        "database CPU, ms": 1000 * database_cpu_seconds(postgres),
        "audit records": eng.metric("latte_audit_records_total"),
        "store reads": eng.metric("latte_store_duration_seconds_count", operation="read"),
    }


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres() as postgres,
        Deployment(Path(folder)) as deployment,
    ):
        eng = deployment.start(store={"postgres": postgres.connection()}, audit={"chain": CHAIN})
        profiles = [deployment.profile(f"user.{n:08}@example.com") for n in range(USERS + 1)]
        latte("key", "fetch", profile=profiles.pop())
        before = totals(eng, postgres)
        for profile in profiles:
            latte("key", "fetch", profile=profile)
        for name, after in totals(eng, postgres).items():
            print(f"{name}: {(after - before[name]) / USERS:.2f} a fetch")
        print(f"server memory: {eng.metric('process_resident_memory_bytes') / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
