package(default_visibility = ["//core:from_schemes"])

cc_library(
    name = "signing_key",
    hdrs = ["signing_key.h"],
    deps = ["//core/base"],
)

cc_library(
    name = "verifier",
    srcs = [
        "ml_dsa.cc",
        "verifier.cc",
    ],
    hdrs = [
        "ml_dsa.h",
        "verifier.h",
    ],
    deps = [":signing_key"],
)

cc_library(
    name = "signer",
    srcs = ["signer.cc"],
    hdrs = ["signer.h"],
    deps = [":verifier"],
)
