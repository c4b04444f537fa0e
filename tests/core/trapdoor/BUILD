load("//bazel:simd.bzl", "simd_test")

simd_test(
    name = "ntru_test",
    srcs = ["ntru_test.cc"],
    deps = [
        "//core/sampler:centred_sampler",
        "//core/trapdoor:ntru",
        "//core/trapdoor:preimage_sampler",
        "//tests/core/ring:schoolbook",
        "//tests/core/sampler:distribution",
    ],
)

cc_library(
    name = "exact_replay",
    srcs = ["exact_replay.cc"],
    hdrs = ["exact_replay.h"],
    deps = [
        "//core/trapdoor:basis",
        "@deps//:mpfr",
    ],
)

simd_test(
    name = "precision_test",
    srcs = ["precision_test.cc"],
    long_env = {"LATTE_BASES": "25"},
    deps = [
        ":exact_replay",
        "//core/schemes/latte:issuer",
        "//tests/core/sampler:distribution",
    ],
)
