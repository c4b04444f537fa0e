cc_test(
    name = "encoding_test",
    size = "small",
    srcs = ["encoding_test.cc"],
    data = [":golden"],
    deps = [
        "//client/plugin:encoding",
        "//common/os",
        "//tests/core/format:fixtures",
    ],
)

cc_test(
    name = "quick_start_test",
    size = "small",
    srcs = ["quick_start_test.cc"],
    deps = [
        "//client:quick_start",
        "//proto:key_service",
    ],
)

filegroup(
    name = "golden",
    srcs = glob(["golden/*"]),
    visibility = ["//core:from_client"],
)
