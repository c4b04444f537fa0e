package(default_visibility = ["//core:from_schemes"])

# What senders and recipients need. It links no GMP.
cc_library(
    name = "encryption",
    srcs = ["parameters.cc"],
    hdrs = [
        "encryption.h",
        "identity.h",
        "parameters.h",
        "public_key.h",
    ],
    deps = ["//core/base"],
)

cc_library(
    name = "issuer",
    hdrs = ["issuer.h"],
    deps = [":encryption"],
)
