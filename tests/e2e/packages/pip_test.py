"""pip, on the system's Python: from a git URL, and from the wheel that it builds."""

import os

import pytest
from harness import run
from stranger import CHECKOUT, MAIN_JOB, TOOLCHAIN, open_folder, run_as_stranger

# isort: split
from pages import run_script

# The system's OpenSSL and C++ runtime come first, as they would under most real programs. Its
# streams are where two runtimes in one process would clash.
USE_PYTHON = """
python -c '
import ctypes, importlib.resources, ssl
ctypes.CDLL("libstdc++.so.6")
import latte
client = latte.Client(store_keys=False)
assert client.decrypt(client.sender().encrypt("alice@example.com", b"hi", epoch=1)) == b"hi"
assert (importlib.resources.files("latte") / "py.typed").is_file()
'
"""


@pytest.fixture(scope="module")
def folder():
    """Has two virtual environments: `git`, installed from a copy of the checkout, and `wheel`."""
    # The copy has the uncommitted changes too, so that it is what Bazel has already compiled.
    script = f"""
    mkdir source
    git -c safe.directory='*' -C '{CHECKOUT}' ls-files -z --cached --others --exclude-standard |
      tar -C '{CHECKOUT}' --null --ignore-failed-read -T - -c | tar -C source -x --no-same-owner
    git -C source init -q
    git -C source add -A
    git -C source -c user.name=test -c user.email=test@example.com commit -qm Copy
    python3 -m venv ../git
    python3 -m venv --without-pip ../wheel
    # pip keeps the wheel that it builds from a commit.
    ../git/bin/pip install --no-index --cache-dir "$PWD/cache" \
      "git+file://$PWD/source@$(git -C source rev-parse HEAD)"
    ../git/bin/pip --python ../wheel/bin/python install --no-index "$(find cache -name '*.whl')"
    """
    with open_folder() as made:
        (made / "work").mkdir()
        run_script(script, made / "work", {"LATTE_TOOLCHAIN": TOOLCHAIN, "PATH": os.defpath}, 800)
        yield made


@pytest.mark.parametrize("source", ["git", "wheel"])
def test_it_gives_the_package_and_the_three_programs(folder, source):
    run_as_stranger(MAIN_JOB + USE_PYTHON, folder / source / "bin")


def test_the_wheel_has_the_licences(folder):
    listed = run(folder / "git/bin/pip", "show", "--files", "latte-pkg").stdout
    for name in ("licenses/LICENSE", "licenses/nanobind/", "licenses/libgrpc/"):
        assert name in listed
