package(default_visibility = ["//tests:__subpackages__"])

exports_files(["latte.json"])

# After editing the sources, build this and copy it over latte.json. A test compares the two.
genrule(
    name = "generated",
    srcs = ["panels.py"],
    outs = ["generated.json"],
    cmd = "$(location @grafana_sdk//:run) $(location dashboard.py) >$@",
    tools = [
        "dashboard.py",
        "@grafana_sdk//:run",
    ],
)
