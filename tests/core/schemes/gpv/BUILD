load("//bazel:simd.bzl", "simd_test")

simd_test(
    name = "gpv_test",
    srcs = ["gpv_test.cc"],
    deps = [
        "//core/schemes/gpv:sign",
        "//core/schemes/gpv:verify",
        "//core/trapdoor/gadget",
    ],
)
