load("//bazel:simd.bzl", "simd_test")

simd_test(
    name = "shake_test",
    srcs = ["shake_test.cc"],
    deps = ["//core/base/keccak:shake"],
)
