package(default_visibility = ["//core:from_schemes"])

cc_library(
    name = "signing_key",
    hdrs = ["signing_key.h"],
    deps = ["//core/base"],
)

# Senders link this, so it must not depend on GMP.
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
    implementation_deps = [
        "//core/schemes/falcon:verify",
        "//core/schemes/gpv:verify",
        "//core/schemes/ntru_plus_sign:verify",
    ],
    deps = [":signing_key"],
)

cc_library(
    name = "signer",
    srcs = ["signer.cc"],
    hdrs = ["signer.h"],
    implementation_deps = [
        "//core/schemes/falcon:sign",
        "//core/schemes/gpv:sign",
        "//core/schemes/ntru_plus_sign:sign",
    ],
    deps = [":verifier"],
)
