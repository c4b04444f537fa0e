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
