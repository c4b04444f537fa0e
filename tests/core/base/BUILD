cc_test(
    name = "base_test",
    srcs = ["base_test.cc"],
    deps = [
        "//core/base",
        "@deps//:gtest_main",
    ],
)
