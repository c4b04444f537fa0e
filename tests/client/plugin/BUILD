cc_test(
    name = "encoding_test",
    size = "small",
    srcs = ["encoding_test.cc"],
    data = glob(["golden/*"]),
    deps = [
        "//client/plugin:encoding",
        "//tests/core/realm:fixtures",
    ],
)
