package(default_visibility = ["//tests:__subpackages__"])

cc_library(
    name = "response_file",
    srcs = ["response_file.cc"],
    hdrs = ["response_file.h"],
    deps = ["//core/base"],
)

cc_library(
    name = "signed_message",
    srcs = ["signed_message.cc"],
    hdrs = ["signed_message.h"],
    deps = ["//core/schemes/falcon:verify"],
)

cc_library(
    name = "falcon_open_main",
    srcs = ["falcon_open.cc"],
    deps = [
        ":response_file",
        ":signed_message",
    ],
    alwayslink = True,
)
