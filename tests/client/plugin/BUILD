cc_test(
    name = "encoding_test",
    size = "small",
    srcs = ["encoding_test.cc"],
    deps = [
        "//client/plugin:encoding",
        "//tests/core/realm:fixtures",
    ],
)
