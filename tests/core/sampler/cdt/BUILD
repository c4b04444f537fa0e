load("//bazel:simd.bzl", "simd_test")

simd_test(
    name = "cdt_test",
    srcs = ["cdt_test.cc"],
    long_env = {"LATTE_SAMPLES": "100000000"},
    deps = [
        "//core/sampler/cdt:reordered_cdt",
        "//core/sampler/cdt:reordering",
        "//core/sampler/cdt:twin_cdt",
        "//tests/core/sampler:distribution",
    ],
)
