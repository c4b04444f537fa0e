load("//bazel:pytest.bzl", "pytest_test")

pytest_test(
    name = "conformance_test",
    srcs = ["conformance_test.py"],
    data = ["//tests/tools:age_open"],
    tags = ["needs-shared"],
)

cc_test(
    name = "file_test",
    size = "small",
    timeout = "moderate",
    srcs = ["file_test.cc"],
    deps = [
        "//client/age",
        "//tests/core/realm:fixtures",
    ],
)
