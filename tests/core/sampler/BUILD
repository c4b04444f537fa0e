load("//bazel:simd.bzl", "simd_test")

package(default_visibility = ["//tests:__subpackages__"])

cc_library(
    name = "distribution",
    srcs = ["distribution.cc"],
    hdrs = ["distribution.h"],
    deps = ["//core/base"],
)

cc_library(
    name = "leaf_samples",
    srcs = ["leaf_samples.cc"],
    hdrs = ["leaf_samples.h"],
    deps = ["//core/sampler:window_sampler"],
)

simd_test(
    name = "samplers_test",
    srcs = ["samplers_test.cc"],
    long_env = {"LATTE_SAMPLES": "100000000"},
    deps = [
        ":distribution",
        ":leaf_samples",
        "//core/schemes/latte:issuer",
    ],
)
