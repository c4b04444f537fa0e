package(default_visibility = ["//core:from_schemes"])

cc_library(
    name = "verify",
    srcs = [
        "arithmetic.cc",
        "challenge.cc",
        "encoding.cc",
        "rans.cc",
        "verify.cc",
    ],
    hdrs = [
        "arithmetic.h",
        "challenge.h",
        "encoding.h",
        "parameters.h",
        "rans.h",
        "verify.h",
    ],
    deps = [
        "//core/ring",
        "//core/ring:fft",
    ],
)

cc_library(
    name = "sign",
    srcs = [
        "secret_key.cc",
        "sign.cc",
    ],
    hdrs = [
        "secret_key.h",
        "sign.h",
    ],
    deps = [
        ":verify",
        "//core/sampler:building_blocks",
        "//core/sampler:centred_sampler",
        "//core/schemes/signature:signing_key",
    ],
)
