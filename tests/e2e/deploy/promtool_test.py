"""Prometheus's own checks of the metrics and the rules."""

import re
from pathlib import Path

import yaml
from harness import latte, run

CASES = Path("tests/e2e/deploy/rules_cases.yaml")
RUNBOOK = Path("docs/runbooks/alerts.md")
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


def test_every_rule_has_a_case():
    assert RULES
    for rule in RULES:
        assert (rule.get("alert") or rule["record"]) in CASES.read_text()


def test_the_runbook_has_each_rule_and_each_alert_points_to_its_section():
    text = RUNBOOK.read_text()
    alerts = [rule for rule in RULES if "alert" in rule]
    sections = re.findall(r"^### (\w+)\n\n\*\*(\w+)\.\*\* \S", text, re.MULTILINE)
    assert sections == [(rule["alert"], rule["labels"]["severity"].title()) for rule in alerts]
    for rule in alerts:
        assert rule["annotations"]["summary"]
        assert rule["annotations"]["runbook"] == f"{RUNBOOK}#{rule['alert'].lower()}"
    recorded = re.findall(r"^\| `(\w+:[\w:]+)` \|", text, re.MULTILINE)
    assert recorded == [rule["record"] for rule in RULES if "record" in rule]
