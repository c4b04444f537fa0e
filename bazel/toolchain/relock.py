#!/usr/bin/env python3
"""Solves ENV.txt into ENV.lock: one line for each package, with its SHA-256. Needs micromamba.

Packages that are already locked keep their version. Delete a line, or the lock, to upgrade.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path


def solve(specs: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        command = ["micromamba", "create", "--dry-run", "--json", "--prefix", f"{scratch}/env"]
        command += ["--override-channels", "--channel", "conda-forge", *specs]
        plan = json.loads(subprocess.check_output(command))
    return sorted(
        f"{package['name']}={package['version']}={package['build']} {package['sha256']}"
        for package in plan["actions"]["LINK"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment")
    wanted = Path(__file__).parent / f"{parser.parse_args().environment}.txt"
    lock = wanted.with_suffix(".lock")
    lines = wanted.read_text().splitlines()
    if lock.exists():
        lines += lock.read_text().splitlines()
    specs = [line.split()[0] for line in lines if line and not line.startswith("#")]
    lock.write_text("\n".join(solve(specs)) + "\n")


if __name__ == "__main__":
    main()
