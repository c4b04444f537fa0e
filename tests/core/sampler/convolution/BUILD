load("//bazel:simd.bzl", "simd_test")

simd_test(
    name = "convolution_test",
    srcs = ["convolution_test.cc"],
    long_env = {"LATTE_SAMPLES": "100000000"},
    deps = [
        "//core/sampler/convolution",
        "//core/sampler:facct",
        "//tests/core/sampler:distribution",
    ],
)
