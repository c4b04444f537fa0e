package(default_visibility = ["//tests:__subpackages__"])

cc_library(
    name = "vectors",
    srcs = ["vectors.cc"],
    hdrs = ["vectors.h"],
    deps = [
        "//core/schemes/latte:issuer",
        "@deps//:protobuf",
    ],
)

cc_library(
    name = "sample_keys_main",
    srcs = ["sample_keys.cc"],
    deps = [":vectors"],
)
