package(default_visibility = ["//core:from_realm"])

# Files, text and the conventions of our programs.
cc_library(
    name = "io",
    srcs = [
        "atomic_file.cc",
        "files.cc",
        "pem.cc",
        "program.cc",
        "text.cc",
    ],
    hdrs = [
        "atomic_file.h",
        "files.h",
        "pem.h",
        "program.h",
        "text.h",
    ],
    deps = ["//core/base"],
)

cc_library(
    name = "names",
    srcs = [
        "epochs.cc",
        "names.cc",
    ],
    hdrs = [
        "api_limits.h",
        "epochs.h",
        "names.h",
    ],
    deps = [":io"],
)

cc_library(
    name = "realm",
    srcs = [
        "address.cc",
        "realm.cc",
        "realm_encoding.cc",
        "resolve.cc",
    ],
    hdrs = [
        "address.h",
        "realm.h",
        "realm_encoding.h",
        "resolve.h",
    ],
    deps = [
        ":names",
        "//core/schemes/latte:encryption",
        "//core/schemes/signature:verifier",
        "//proto:realm",
    ],
)

cc_library(
    name = "signing",
    srcs = ["signing.cc"],
    hdrs = ["signing.h"],
    deps = [
        ":realm",
        "//core/schemes/signature:signer",
    ],
)
