# What every end-to-end test needs: see e2e_test in e2e.bzl.
filegroup(
    name = "harness",
    srcs = glob(["harness/*.py"]) + [
        "conftest.py",
        "//client:latte",
        "//proto:sources",
        "//server:latte-pkg",
    ],
    visibility = ["//tests:__subpackages__"],
)

sh_binary(
    name = "server_bench",
    srcs = ["@e2e_tools//:run"],
    args = ["python -B $(rootpath server_bench.py)"],
    data = [
        "server_bench.py",
        ":harness",
        "//tests/bench:latte_bench",
    ],
    tags = ["manual"],
)

sh_binary(
    name = "server_soak",
    srcs = ["@e2e_tools//:run"],
    args = ["python -B $(rootpath server_soak.py)"],
    data = [
        "server_soak.py",
        ":harness",
    ],
    tags = ["manual"],
)
