cc_test(
    name = "policy_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        "//core/realm:signing",
        "//core/schemes/latte:issuer",
        "//server/policy",
        "@deps//:gtest_main",
    ],
)
