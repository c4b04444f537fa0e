"""Has one department issue a million keys, and fails unless its memory stays flat.

Each round makes new connections, and sends half of its keys singly and half in batches.
"""

import argparse
import json
import subprocess
import tempfile

from harness import LATTE_PKG, Sandbox
from harness.programs import environment

ALICE = "eng/alice@example.com"
ROUNDS = 20
# A leak of 12 bytes a key would exceed this in a run of a million.
MAX_GROWTH_MB = 8
MAX_PEAK_MB = 200


def output(*args, profile=None):
    return subprocess.check_output(
        [LATTE_PKG, *map(str, args)], env=environment(profile), text=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=int, default=1_000_000)
    each = parser.parse_args().keys // ROUNDS // 2
    with tempfile.TemporaryDirectory() as folder, Sandbox(folder, ALICE) as sandbox:
        eng, issued, resident = sandbox.departments["eng"], 0, []
        for _ in range(ROUNDS):
            for options in (["--concurrency=16"], ["--concurrency=2", "--batch=100"]):
                load = ["load", ALICE, f"--keys={each}", "--seconds=3600", "--json", *options]
                report = json.loads(output(*load, profile=sandbox.users[ALICE]))
                assert report["issued"] == each, report
                issued += each
            resident.append(eng.megabytes("VmRSS"))
            print(f"{issued} keys: {resident[-1]:.1f} MB", flush=True)
        quarter = ROUNDS // 4
        growth, peak = max(resident[-quarter:]) - max(resident[:quarter]), eng.megabytes("VmHWM")
        print(f"grew by {growth:.1f} MB from the first quarter to the last; peak {peak:.1f} MB")
        assert growth < MAX_GROWTH_MB and peak < MAX_PEAK_MB
        output("audit", "verify", "--config", eng.config_file)
        export = [LATTE_PKG, "audit", "export", "--identity", ALICE, "--config", eng.config_file]
        with subprocess.Popen(export, stdout=subprocess.PIPE) as records:
            assert sum(1 for _ in records.stdout) == issued
        print("every key is in the audit log, which verifies")


if __name__ == "__main__":
    main()
