package(default_visibility = ["//core:from_server"])

cc_library(
    name = "cryptoki",
    hdrs = ["cryptoki.h"],
)

cc_library(
    name = "custody",
    srcs = glob(["*.cc"]),
    hdrs = glob(
        ["*.h"],
        exclude = ["cryptoki.h"],
    ),
    deps = [
        ":cryptoki",
        "//core/base",
        "//core/realm:io",
        "//server/hpke",
        "//server/store",
        "@boringssl//:crypto",
    ],
)
