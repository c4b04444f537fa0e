load("//bazel:pytest.bzl", "pytest_test")
load("//bazel:simd.bzl", "simd_test")

DEPS = [
    "//core/ring:fft",
    "//core/schemes/ntru_plus_sign:sign",
    "//tests/core/sampler:distribution",
]

simd_test(
    name = "arithmetic_test",
    srcs = ["arithmetic_test.cc"],
    deps = DEPS + ["//tests/core/ring:schoolbook"],
)

[
    cc_test(
        name = name,
        srcs = [name + ".cc"],
        deps = DEPS + ["@deps//:gtest_main"],
    )
    for name in [
        "distribution_test",
        "encoding_test",
    ]
]

pytest_test(
    name = "format_test",
    srcs = ["format_test.py"],
    data = ["//tests/core/schemes/signature:sign_examples"],
)

# A program, not a test target: only a quiet machine can run it.
cc_binary(
    name = "timing_test",
    srcs = ["timing_test.cc"],
    deps = [
        "//core/schemes/ntru_plus_sign:sign",
        "//tests/constant_time:timing",
        "@deps//:gtest_main",
    ],
)
