"""The status page as headless Chromium lays it out. Screenshots go to the test's outputs."""

import base64
import json
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import latte, pkg, wait_for
from harness.server import free_address
from tools import http, running

ALICE = "eng/alice@example.com"
FLAGS = [
    "--headless",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-first-run",
    "--no-proxy-server",
    "--window-size=1000,1100",
]
INSPECT = """
const section = title => [...document.querySelectorAll("section")]
    .find(each => each.firstChild.textContent.startsWith(title));
const bars = title => [...section(title).querySelectorAll(".bar")].map(bar =>
    [...bar.querySelectorAll("i")].map(part => part.getBoundingClientRect())
        .map(box => box.height > 0 ? box.width / bar.firstChild.clientWidth : 0));
return {
  title: document.title,
  text: document.body.innerText,
  facts: Object.fromEntries([...document.querySelectorAll("dt")]
      .map(name => [name.innerText, name.nextSibling.innerText])),
  delegations: bars("Delegation"),
  extractions: bars("Extraction"),
  counts: [...section("Extraction").querySelectorAll("td:last-child")].map(cell => +cell.innerText),
  fetched: performance.getEntriesByType("resource").length,
  active: document.querySelectorAll("script, form, input, button").length,
  overflows: document.documentElement.scrollWidth > document.documentElement.clientWidth,
};
"""


def webdriver(url, method="POST", /, **body):
    status, reply, _ = http(url, method, json.dumps(body).encode() if method == "POST" else None)
    assert status == 200, reply
    return json.loads(reply)["value"]


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    address = free_address()
    flags = [*FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('chromium')}"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    wanted = {
        "goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags},
        "goog:loggingPrefs": {"browser": "WARNING"},
    }
    home = {"HOME": str(tmp_path_factory.mktemp("home")), "PATH": os.environ["PATH"]}
    with running("chromedriver", f"--port={address.split(':')[1]}", env=home):
        wait_for(lambda: http(f"http://{address}/status")[0], "chromedriver")
        made = webdriver(f"http://{address}/session", capabilities={"alwaysMatch": wanted})
        yield f"http://{address}/session/{made['sessionId']}"
        webdriver(f"http://{address}/session/{made['sessionId']}", "DELETE")


@pytest.fixture
def look(session, tmp_path, request):
    def look(server, width=1000):
        size = {"width": width, "height": 1000, "deviceScaleFactor": 1, "mobile": False}
        webdriver(
            f"{session}/goog/cdp/execute", cmd="Emulation.setDeviceMetricsOverride", params=size
        )
        webdriver(f"{session}/url", url=f"http://{server.config['metrics_listen']}/")
        page = webdriver(f"{session}/execute/sync", script=INSPECT, args=[])
        picture = base64.b64decode(webdriver(f"{session}/screenshot", "GET"))
        outputs = Path(os.environ.get("TEST_UNDECLARED_OUTPUTS_DIR", tmp_path))
        (outputs / f"{request.node.name}-{width}.png").write_bytes(picture)
        assert webdriver(f"{session}/se/log", type="browser") == []
        assert (page["fetched"], page["active"], page["overflows"]) == (0, 0, False)
        return page

    return look


def test_a_root_charts_each_delegation_by_phase(sandbox, look):
    page = look(sandbox.root)
    assert page["title"] == "Latte PKG: root" and "Ready" in page["text"]
    assert (page["facts"]["Role"], page["facts"]["Seal"]) == ("root", "unsealed")
    shown = latte("realm", "show", profile=sandbox.users[ALICE]).stdout
    assert len(page["facts"]["Fingerprint"]) >= 64 and page["facts"]["Fingerprint"] in shown
    assert page["facts"]["Realm file"].startswith("in 89 days")
    assert re.match(r"in \d+ days", page["facts"]["Server certificate"])
    assert len(page["delegations"]) == 2
    assert max(map(sum, page["delegations"])) == pytest.approx(1, abs=0.01)
    longest = max(
        sandbox.root.metric("latte_delegate_duration_seconds_sum", department=name)
        for name in sandbox.departments
    )
    for position, phase in enumerate(("sampling", "ntru_solve", "reduction")):
        took = sandbox.root.metric("latte_delegate_phase_duration_seconds_sum", phase=phase)
        drawn = sum(parts[position] for parts in page["delegations"])
        assert drawn == pytest.approx(took / longest, abs=0.01)
    assert "No key issued" in page["text"]
    look(sandbox.root, width=360)


def test_a_department_charts_its_keys(sandbox, look):
    pkg("load", ALICE, "--keys=500", profile=sandbox.users[ALICE])
    page = look(sandbox.departments["eng"])
    assert page["title"] == "Latte PKG: department eng" and "alice" not in page["text"]
    assert page["delegations"] == [[pytest.approx(1, abs=0.01)]]
    counts = page["counts"]
    assert sum(counts) == 500 and counts[0] > 0 and counts[-1] > 0
    assert page["extractions"] == [[pytest.approx(n / max(counts), abs=0.01)] for n in counts]


def test_a_sealed_department_whose_name_looks_like_markup(deployment, look):
    name = "r&ltd'"
    deployment.init_root().start()
    department = deployment.add_department(deployment.server(name)).start()
    assert name in look(deployment.root)["text"]
    deployment.operate("seal", f"--department={name}")
    page = look(department)
    assert page["title"] == f"Latte PKG: department {name}" and page["facts"]["Seal"] == "sealed"
    assert re.search(f"Not ready: .*{name}.* is sealed", page["text"])
