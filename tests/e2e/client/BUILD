load("//tests/e2e:e2e.bzl", "e2e_program", "e2e_test")

package(default_visibility = ["//tests:__subpackages__"])

filegroup(
    name = "support",
    srcs = [
        "conftest.py",
        "support.py",
    ],
)

PLUGIN = ["//client:age-plugin-latte"]

PYTHON = ["//client/python:package"]

cc_binary(
    name = "threads",
    testonly = True,
    srcs = ["threads_test.cc"],
    deps = [
        "//client/sdk",
        "@deps//:gtest_main",
    ],
)

[e2e_test(
    name = name,
    data = [":support"] + data,
) for name, data in [
    ("age_plugin_test", PLUGIN),
    ("files_test", []),
    ("golden_test", glob(["golden/**"])),
    ("keys_test", []),
    ("limits_test", []),
    ("plain_api_test", []),
    ("profile_test", []),
    ("python_test", PYTHON),
    ("replicas_test", PYTHON),
    ("terminal_test", []),
    ("threads_test", [":threads"]),
]]

e2e_test(
    name = "debian_age_test",
    data = PLUGIN + [
        "age_plugin_test.py",
        ":support",
    ],
    tags = ["needs-debian"],
)

e2e_test(
    name = "shells_test",
    data = [":support"],
    tags = ["needs-debian"],
)

e2e_program(name = "client_bench")
