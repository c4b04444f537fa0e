"""Has the outside judge, check_keys.py, look for any trace of the issuer's basis in real keys."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

SHARED = Path(os.environ["LATTE_SHARED"])
KEYS = int(os.environ.get("LATTE_KEYS", "1000"))


def vectors(index):
    return SHARED / f"vectors/latte/latte{index}_a.json"


def verdict(sampled_from, judged_by, mode, count, simd=""):
    sample = ["tests/tools/sample_keys", "--vectors", sampled_from, *mode, "--count", str(count)]
    with subprocess.Popen(sample, stdout=subprocess.PIPE, env={"LATTE_SIMD": simd}) as keys:
        judge = [sys.executable, SHARED / "tools/check_keys.py", judged_by, *mode]
        report = subprocess.run(judge, stdin=keys.stdout, stdout=subprocess.PIPE, text=True).stdout
    assert keys.returncode == 0
    print(report)
    return report.splitlines()[-1].split(": ", 1)[1]


@pytest.mark.parametrize(("index", "level"), [(1, 1), (2, 1), (3, 1), (3, 2), (4, 1), (4, 2)])
def test_keys_are_accepted(index, level):
    assert verdict(vectors(index), vectors(index), ["--level", str(level)], KEYS) == "ok"


@pytest.mark.parametrize("index", [3, 4])
def test_delegated_bases_are_accepted(index):
    assert verdict(vectors(index), vectors(index), ["--delegate"], 100) == "ok"


def test_keys_from_the_portable_path_are_accepted():
    assert verdict(vectors(3), vectors(3), ["--level", "2"], 1000, simd="portable") == "ok"


def test_keys_one_percent_too_wide_are_refused(tmp_path):
    claimed = json.loads(vectors(1).read_text())
    claimed["sigma"][1] = str(float(claimed["sigma"][1]) / 1.01)
    (tmp_path / "narrower.json").write_text(json.dumps(claimed))
    assert "variance is off" in verdict(
        vectors(1), tmp_path / "narrower.json", ["--level", "1"], 1000
    )
