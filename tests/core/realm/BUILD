cc_library(
    name = "fixtures",
    testonly = True,
    srcs = ["fixtures.cc"],
    hdrs = ["fixtures.h"],
    copts = ["-O0"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//core/realm:signing",
        "//core/schemes/latte:issuer",
        "//tests/core/schemes/signature:fresh_signer",
        "@deps//:gtest_main",
    ],
)

cc_test(
    name = "realm_test",
    size = "small",
    timeout = "moderate",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":fixtures",
        "//proto:realm",
    ],
)
