"""The wheel's commands: each becomes the real program. It is outside `latte` to start quickly."""

import os
import signal
import sys
from functools import partial


def become(name: str) -> None:
    program = os.path.join(os.path.dirname(__file__), "latte", "bin", name)
    # Python ignores these, and an ignored signal would stay so.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])


latte = partial(become, "latte")
latte_pkg = partial(become, "latte-pkg")
age_plugin_latte = partial(become, "age-plugin-latte")
