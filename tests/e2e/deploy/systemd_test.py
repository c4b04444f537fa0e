"""systemd's own checks of the unit, and the server under the unit's list of system calls."""

import functools
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import LATTE_PKG, latte, run

UNIT = Path("deploy/systemd/latte-pkg@.service").read_text()


def settings(name):
    return re.findall(rf"^{name}=(.*)$", UNIT, re.MULTILINE)


@pytest.fixture
def unit(tmp_path):
    """An instance, whose program is the one just built."""
    (tmp_path / "latte-pkg@eng.service").write_text(
        UNIT.replace("/usr/bin/latte-pkg", str(LATTE_PKG))
    )
    return tmp_path / "latte-pkg@eng.service"


@functools.cache
def system_calls(name):
    if not name.startswith("@"):
        return {name}
    lines = run("systemd-analyze", "syscall-filter", name).stdout.splitlines()[1:]
    members = (line.strip() for line in lines if line.strip()[:1] not in ("", "#"))
    return set().union(*map(system_calls, members))


def test_verify_has_no_complaint(unit):
    done = run("systemd-analyze", "verify", unit)
    assert done.stdout + done.stderr == ""


def test_its_exposure_is_low(unit):
    run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)


def test_its_user_is_the_one_that_sysusers_makes(tmp_path):
    (tmp_path / "etc").mkdir()
    users = Path("deploy/systemd/latte-pkg.sysusers").read_text()
    done = run("systemd-sysusers", "--dry-run", f"--root={tmp_path}", "-", input=users)
    assert f"Creating user '{settings('User')[0]}'" in done.stderr


def test_the_server_stays_within_the_units_filters(deployment, tmp_path):
    deployment.init_root().start()
    eng = deployment.add_department(deployment.server("eng"))
    (command,) = settings("ExecStart")
    arguments = command.replace("/etc/latte/%i", str(eng.folder)).split()[1:]
    trace = tmp_path / "trace"
    # With -D the server itself is our child.
    traced = ["strace", "-D", "-f", "-qq", "-o", trace, LATTE_PKG, *arguments]
    eng.process = subprocess.Popen(traced)
    eng.wait()
    latte("key", "fetch", profile=deployment.profile("alice@example.com"))
    eng.process.send_signal(signal.SIGHUP)
    assert "Ready" in eng.http("/") and eng.metric("latte_extract_duration_seconds_count") == 1
    assert eng.stop() == 0

    calls = trace.read_text()
    allowed, denied = settings("SystemCallFilter")
    made = set(re.findall(r"^\d+ +(\w+)\(", calls, re.MULTILINE))
    if os.geteuid() == 0:
        made.discard("fchown")  # SQLite calls it only as root, which the unit is not.
    assert "mlock" in made and made <= system_calls(allowed) - system_calls(denied.lstrip("~"))
    families = set(re.findall(r"socket\((AF_\w+)", calls))
    assert families <= set(settings("RestrictAddressFamilies")[0].split())
    assert "PROT_WRITE|PROT_EXEC" not in calls and not re.search("mprotect.*PROT_EXEC", calls)
