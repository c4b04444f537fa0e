"""Prometheus's own checks of the metrics and the rules."""

from pathlib import Path

import yaml
from harness import latte, run

CASES = Path("tests/e2e/deploy/rules_cases.yaml")
RULE_FILES = sorted(Path("deploy/prometheus").glob("*.yaml"))
RULES = [
    rule
    for file in RULE_FILES
    for group in yaml.safe_load(file.read_text())["groups"]
    for rule in group["rules"]
]


def test_the_metrics_follow_the_conventions(sandbox):
    latte("key", "fetch", profile=sandbox.users["eng/alice@example.com"])
    for server in sandbox.servers:
        done = run("promtool", "check", "metrics", input=server.http("/metrics"))
        assert done.stdout + done.stderr == ""


def test_the_rules_pass_their_cases():
    run("promtool", "check", "rules", "--lint-fatal", *RULE_FILES)
    run("promtool", "test", "rules", CASES)


def test_every_rule_has_a_case_and_every_alert_a_runbook():
    assert RULES
    for rule in RULES:
        assert (rule.get("alert") or rule["record"]) in CASES.read_text()
        if "alert" in rule:
            assert rule["labels"]["severity"] in ("warning", "critical")
            assert rule["annotations"]["summary"] and rule["annotations"]["runbook"]
