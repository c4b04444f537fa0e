cc_test(
    name = "config_test",
    size = "small",
    srcs = ["config_test.cc"],
    data = [":golden"],
    deps = [
        "//server/config",
        "//server/policy",
        "@deps//:gtest_main",
    ],
)

filegroup(
    name = "golden",
    srcs = glob(["golden/*"]),
    visibility = ["//tests:__subpackages__"],
)
