"""A real Prometheus scrapes a loaded sandbox, and answers the dashboard's queries."""

import json
import math
import re
import time
from pathlib import Path

import pytest
import yaml
from harness import Sandbox, pkg, wait_for
from harness.programs import built
from harness.server import free_address
from tools import TOOLS, prometheus_api, running

ALICE = "eng/alice@example.com"
SOURCE = Path("deploy/grafana/latte.json")
DASHBOARD = json.loads(SOURCE.read_text())
PANELS = [panel for panel in DASHBOARD["panels"] if panel["type"] != "row"]
RULE_FILES = sorted(Path("deploy/prometheus").absolute().glob("*.yaml"))


class Watched:
    """Stands in for Grafana: it fills in the variables, and asks Prometheus."""

    def __init__(self, sandbox, address):
        self.sandbox, self.address, self.started = sandbox, address, time.time()

    def api(self, path, **parameters):
        return prometheus_api(self.address, path, **parameters)

    def scrapes(self):
        """How often every server has been scraped."""
        data = self.api("query", query="sum_over_time(up[1h])")
        counts = [float(series["value"][1]) for series in data["result"]] if data else []
        return min(counts) if len(counts) == len(self.sandbox.servers) else 0

    def wait_for_scrapes(self, more):
        wanted = self.scrapes() + more
        wait_for(lambda: self.scrapes() >= wanted, "Prometheus to scrape")

    def variable(self, variable):
        if variable["type"] == "custom":
            return variable["current"]["value"]
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        return "|".join(self.api(f"label/{label}/values", **{"match[]": series}))

    def values(self, target):
        """By legend, each series' values."""
        query = target["expr"].replace("$__rate_interval", "10m")
        for variable in DASHBOARD["templating"]["list"]:
            if f"${variable['name']}" in query:
                query = query.replace(f"${variable['name']}", self.variable(variable))
        end = math.ceil(time.time())
        span = {"start": int(self.started), "end": end, "step": 1} if target["range"] else {}
        found = {}
        for series in self.api("query_range" if span else "query", query=query, **span)["result"]:
            legend = re.sub(r"{({\w+})}", r"\1", target["legendFormat"]).format(**series["metric"])
            assert legend not in found
            found[legend] = [float(value) for _, value in series.get("values") or [series["value"]]]
        return found

    def latest(self, title):
        (panel,) = (panel for panel in PANELS if panel["title"].startswith(title))
        return {
            legend: values[-1]
            for target in panel["targets"]
            for legend, values in self.values(target).items()
        }


def prometheus_config(sandbox):
    jobs = [
        {"job_name": name, "static_configs": [{"targets": [server.config["metrics_listen"]]}]}
        for name, server in (
            ("latte-root", sandbox.root),
            ("latte-eng", sandbox.departments["eng"]),
        )
    ]
    intervals = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    return {"global": intervals, "rule_files": list(map(str, RULE_FILES)), "scrape_configs": jobs}


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """The only delegation is over before the first scrape, which is the hard case."""
    folder, address = tmp_path_factory.mktemp("watched"), free_address()
    with Sandbox(folder / "sandbox", ALICE) as sandbox:
        (folder / "prometheus.yml").write_text(yaml.safe_dump(prometheus_config(sandbox)))
        with running(TOOLS / "prometheus", f"--web.listen-address={address}", cwd=folder):
            watched = Watched(sandbox, address)
            watched.wait_for_scrapes(1)
            pkg("load", ALICE, "--keys=300", profile=sandbox.users[ALICE])
            pkg("load", "eng/bob@example.com", profile=sandbox.users[ALICE], status=3)
            watched.wait_for_scrapes(3)
            yield watched


def test_the_committed_dashboard_is_what_its_source_generates():
    assert SOURCE.read_text() == built("deploy/grafana/generated.json").read_text()


@pytest.mark.parametrize("panel", PANELS, ids=lambda panel: panel["title"])
def test_every_query_returns_numbers(watched, panel):
    assert panel["targets"]
    for target in panel["targets"]:
        series = watched.values(target)
        assert series, target["expr"]
        assert all(math.isfinite(value) for values in series.values() for value in values)


def test_the_delegation_panels_show_the_one_delegation(watched):
    root = watched.sandbox.root
    assert root.metric("latte_delegate_duration_seconds_count") == 1
    took = root.metric("latte_delegate_duration_seconds_sum")
    for percent in (50, 95, 99):
        # No bucket is more than twice as wide as the one before.
        assert took / 2 < watched.latest(f"Delegation p{percent}")["eng"] < max(took * 2, 0.01)
    assert watched.latest("Delegations by latency")["+Inf"] == 1
    assert 0 < watched.latest("Last delegation")["eng"] < took
    assert 0 < sum(watched.latest("Mean time by phase").values()) < took


def test_the_other_panels_show_the_load(watched):
    assert watched.latest("Keys issued")["latte-eng"] > 0
    assert watched.latest("Keys refused")["denied"] > 0
    assert watched.latest("Replicas ready") == {"latte-root": 1, "latte-eng": 1}


def test_rules_read_only_series_that_exist(watched):
    rules = [rule for group in watched.api("rules")["groups"] for rule in group["rules"]]
    assert rules and all(rule["health"] != "err" for rule in rules)
    read = {name for rule in rules for name in re.findall(r"[\w:]*latte_[\w:]+", rule["query"])}
    wait_for(lambda: read <= set(watched.api("label/__name__/values")), f"each of {read}")
