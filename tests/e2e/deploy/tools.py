"""Other people's programs, and plain HTTP to them on loopback."""

import contextlib
import json
import subprocess
import sys
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

from harness import run
from harness.programs import DEADLINE

# The toolchain's deploy environment, beside the one that runs the tests.
TOOLS = Path(sys.prefix).parent / "deploy/bin"


def tool(name, *args, **options):
    return run(TOOLS / name, *args, **options)


@contextlib.contextmanager
def running(*command, **popen):
    with subprocess.Popen(list(map(str, command)), **popen) as process:
        try:
            yield process
        finally:
            process.kill()


def http(url, method=None, data=None):
    """The status, body and headers. The status is None if nothing listens, or it hangs up."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        reply = opener.open(urllib.request.Request(url, data, method=method), timeout=DEADLINE)
    except urllib.error.HTTPError as refusal:
        reply = refusal
    except (urllib.error.URLError, ConnectionError) as error:
        return None, str(error), {}
    with reply:
        return reply.status, reply.read().decode(), reply.headers


def prometheus_api(address, path, **parameters):
    """None until Prometheus has started."""
    query = urllib.parse.urlencode(parameters)
    status, body, _ = http(f"http://{address}/api/v1/{path}?{query}")
    assert status in (None, 200, 503), f"{parameters}: {body}"
    return json.loads(body)["data"] if status == 200 else None
