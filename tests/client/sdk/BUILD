cc_test(
    name = "sdk_test",
    size = "small",
    timeout = "moderate",
    srcs = glob(["*_test.cc"]),
    deps = [
        "//client/sdk:failover",
        "//client/sdk:key_cache",
        "//tests/core/realm:fixtures",
    ],
)
