"""Uses an installed package as someone who is not root and has neither toolchain nor checkout."""

import contextlib
import os
import sys
import tempfile
from pathlib import Path

from harness.programs import DEADLINE

sys.path.append("tests/e2e/manual")
from pages import run_script  # noqa: E402

TOOLCHAIN = Path(sys.prefix).parent
CHECKOUT = Path(__file__).resolve().parents[3]
NOBODY = 65534

MAIN_JOB = f"""
[ "$(id -u)" != 0 ]
[ ! -e '{TOOLCHAIN}/cxx' ]
latte-pkg sandbox --dir realm --user eng/alice@example.com &
until [ -e realm/ready.json ]; do kill -0 $!; sleep 0.1; done
export LATTE_HOME="$PWD/realm/users/alice"
echo hello > plain
latte encrypt -r alice@example.com plain | latte decrypt | cmp - plain
age -r "$(latte recipient alice@example.com)" plain | latte decrypt | cmp - plain
"""


@contextlib.contextmanager
def open_folder():
    """pytest's own folders are closed to other users."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def run_as_stranger(script, programs):
    if os.geteuid() == 0:
        enter, become = "unshare -m", f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups"
    else:
        enter, become = "unshare -rm", f"unshare --map-user={NOBODY} --map-group={NOBODY}"
    hide = f"mount -t tmpfs none '{TOOLCHAIN}' && mount -t tmpfs none '{CHECKOUT}'"
    inner = 'env -i PATH="$PROGRAMS:/usr/bin:/bin" bash -euxo pipefail -c "$SCRIPT"'
    with open_folder() as folder:
        (folder / "work").mkdir()
        (folder / "work").chmod(0o777)
        settings = {
            "PROGRAMS": programs,
            "SCRIPT": script,
            "INSIDE": f"{hide} && exec {become} {inner}",
        }
        return run_script(f'{enter} sh -c "$INSIDE"', folder / "work", settings, DEADLINE)
