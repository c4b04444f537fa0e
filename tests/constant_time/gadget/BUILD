load("//bazel:simd.bzl", "taint_test")

taint_test(
    name = "gadget_taint_test",
    srcs = ["gadget_taint_test.cc"],
    deps = [
        "//core/sampler/cdt:reordered_cdt",
        "//core/sampler/cdt:twin_cdt",
        "//core/sampler/convolution",
        "//core/sampler/cosac",
        "//core/schemes/gpv:sign",
        "//core/trapdoor/gadget",
    ],
)

# A program, not a test target: only a quiet machine can run it.
cc_binary(
    name = "gadget_timing_test",
    srcs = ["gadget_timing_test.cc"],
    deps = [
        "//core/sampler/cdt:twin_cdt",
        "//core/sampler/cosac",
        "//core/trapdoor/gadget",
        "//tests/constant_time:timing",
        "@deps//:gtest_main",
    ],
)
