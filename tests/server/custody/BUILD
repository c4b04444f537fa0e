load("//bazel:simd.bzl", "taint_test")

cc_test(
    name = "custody_test",
    size = "small",
    timeout = "moderate",
    srcs = [
        "shares_test.cc",
        "vault_test.cc",
    ],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//server/custody",
        "//tests/server/store:test_store",
    ],
)

taint_test(
    name = "custody_taint_test",
    srcs = ["taint_test.cc"],
    deps = ["//server/custody"],
)
