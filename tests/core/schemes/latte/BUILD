cc_library(
    name = "test_realm",
    srcs = ["test_realm.cc"],
    hdrs = ["test_realm.h"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//core/schemes/latte:issuer"],
)
