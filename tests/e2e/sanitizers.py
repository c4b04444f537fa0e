"""What the end-to-end tests need when the programs were built with a sanitizer.

As a program it is `python`, but able to load a native module that was built with ASan.
"""

import os
import sys
from pathlib import Path

LAUNCHER = [sys.executable, "-B", str(Path(__file__).absolute())]
OPTIONS = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS")


def preload_for_native_module():
    """ASan's runtime must be the first library of a process, and find the C++ one at once."""
    module = Path(__file__).absolute().parents[2] / "client/python/latte/_native.so"
    if not module.exists() or b"__asan_init" not in module.read_bytes():
        return {}
    libraries = Path(sys.prefix).parent / "cxx/lib"
    (runtime,) = libraries.glob("clang/*/lib/*/libclang_rt.asan-x86_64.so")
    # Python does not free its objects at exit.
    return {"LD_PRELOAD": f"{runtime} {libraries}/libstdc++.so.6", "LSAN_OPTIONS": "detect_leaks=0"}


def send_reports_to(folder):
    """For programs started from now on. They have a runtime of their own, and leaks count."""
    os.environ.pop("LD_PRELOAD", None)
    os.environ.pop("LSAN_OPTIONS", None)
    for name in OPTIONS:
        os.environ[name] = f"{os.environ.get(name, '')}:log_path={folder}/report"


if __name__ == "__main__":
    command = [sys.executable, *sys.argv[1:]]
    os.execve(sys.executable, command, os.environ | preload_for_native_module())
