cc_test(
    name = "policy_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        "//core/realm:signing",
        "//core/schemes/latte:issuer",
        "//server/policy",
        "//tests/core/schemes/signature:fresh_signer",
        "@deps//:gtest_main",
    ],
)
