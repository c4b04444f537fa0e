load("//bazel:pytest.bzl", "pytest_test")

cc_test(
    name = "encoding_test",
    srcs = ["encoding_test.cc"],
    deps = [
        "//core/schemes/falcon:sign",
        "//tests/core/sampler:distribution",
        "@deps//:gtest_main",
    ],
)

cc_test(
    name = "distribution_test",
    srcs = ["distribution_test.cc"],
    deps = [
        "//core/ring:fft",
        "//core/schemes/falcon:sign",
        "//tests/core/sampler:distribution",
        "@deps//:gtest_main",
    ],
)

cc_test(
    name = "known_answers_test",
    srcs = ["known_answers_test.cc"],
    tags = ["needs-shared"],
    deps = [
        "//core/schemes/falcon:sign",
        "//tests/tools/falcon:response_file",
        "//tests/tools/falcon:signed_message",
        "@deps//:gtest_main",
    ],
)

pytest_test(
    name = "outside_test",
    srcs = ["outside_test.py"],
    data = [
        "//tests/core/schemes/signature:sign_examples",
        "//tests/tools:falcon_open",
        "@outside_falcon",
    ],
    env = {"PYTHONPATH": "../outside_falcon"},
)
