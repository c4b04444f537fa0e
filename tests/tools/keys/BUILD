load("//bazel:pytest.bzl", "pytest_test")
load("//bazel:simd.bzl", "simd_test")

package(default_visibility = ["//tests:__subpackages__"])

cc_library(
    name = "vectors",
    srcs = ["vectors.cc"],
    hdrs = ["vectors.h"],
    deps = [
        "//core/schemes/latte:issuer",
        "@deps//:protobuf",
    ],
)

cc_library(
    name = "sample_keys_main",
    srcs = ["sample_keys.cc"],
    deps = [":vectors"],
)

simd_test(
    name = "leaves_test",
    srcs = ["leaves_test.cc"],
    tags = ["needs-shared"],
    deps = [":vectors"],
)

pytest_test(
    name = "check_keys_test",
    timeout = "long",
    srcs = ["check_keys_test.py"],
    data = ["//tests/tools:sample_keys"],
    tags = ["needs-shared"],
)

pytest_test(
    name = "check_keys_test_long",
    timeout = "eternal",
    srcs = ["check_keys_test.py"],
    data = ["//tests/tools:sample_keys"],
    env = {"LATTE_KEYS": "20000"},
    tags = [
        "manual",
        "needs-shared",
    ],
)
