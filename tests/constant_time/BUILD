load("//bazel:simd.bzl", "taint_test")

package(default_visibility = ["//tests:__subpackages__"])

cc_library(
    name = "taint",
    srcs = ["taint.cc"],
    hdrs = ["taint.h"],
    deps = [
        "//core/base",
        "@deps//:gtest",
        "@deps//:valgrind",
    ],
)

cc_library(
    name = "timing",
    srcs = ["timing.cc"],
    hdrs = ["timing.h"],
    deps = ["//core/base"],
)

taint_test(
    name = "latte_taint_test",
    srcs = ["latte_taint_test.cc"],
    deps = [
        "//core/schemes/latte:issuer",
        "//tests/core/sampler:distribution",
        "//tests/core/sampler:leaf_samples",
    ],
)

# A program, not a test target: CI builds and lints it, but only a quiet machine can run it.
cc_binary(
    name = "latte_timing_test",
    srcs = ["latte_timing_test.cc"],
    deps = [
        ":timing",
        "//core/schemes/latte:issuer",
        "//tests/core/sampler:leaf_samples",
        "//tests/core/schemes/latte:test_realm",
        "@deps//:gtest_main",
    ],
)
