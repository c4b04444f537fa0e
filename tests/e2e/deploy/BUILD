load("//tests/e2e:e2e.bzl", "e2e_program", "e2e_test")

TOOLS = [
    "tools.py",
    "@deploy_tools//:run",
]

POSTGRES = ["//tests/e2e/storage:postgres.py"]

e2e_test(
    name = "endpoint_test",
    data = [
        "tools.py",
        "//:manual",
    ],
)

e2e_test(
    name = "dashboard_test",
    data = TOOLS + [
        "//deploy/grafana:generated",
        "//deploy/grafana:latte.json",
        "//deploy/prometheus:rules",
    ],
)

e2e_test(
    name = "kubernetes_test",
    data = TOOLS + [
        "manifests.py",
        "//k8s",
    ],
)

# Root runs PostgreSQL as another user, and Bazel's sandbox has only one.
e2e_test(
    name = "rolling_restart_test",
    data = POSTGRES + [
        "steady_client.py",
        "tools.py",
        "//client/python:package",
    ],
    tags = ["no-sandbox"],
)

e2e_test(
    name = "containers_test",
    data = TOOLS + POSTGRES + [
        "container.py",
        "manifests.py",
        "//deploy/compose",
        "//deploy/grafana:latte.json",
        "//deploy/image",
        "//deploy/prometheus:rules",
        "//k8s",
    ],
    tags = [
        "needs-debian",
        "no-sandbox",
    ],
)

e2e_test(
    name = "promtool_test",
    data = [
        "rules_cases.yaml",
        "//:manual",
        "//deploy/prometheus:rules",
    ],
    tags = ["needs-debian"],
)

e2e_test(
    name = "status_page_test",
    data = ["tools.py"],
    tags = ["needs-debian"],
)

e2e_test(
    name = "systemd_test",
    data = ["//deploy/systemd:files"],
    tags = ["needs-debian"],
)

e2e_program(
    name = "sizing_bench",
    data = POSTGRES,
)
