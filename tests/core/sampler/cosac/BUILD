load("//bazel:simd.bzl", "simd_test")

simd_test(
    name = "cosac_test",
    srcs = ["cosac_test.cc"],
    long_env = {"LATTE_SAMPLES": "100000000"},
    deps = [
        "//core/sampler/cosac",
        "//core/sampler/cosac:normal",
        "//tests/core/sampler:distribution",
    ],
)
