package(default_visibility = ["//core:from_schemes"])

# What senders and recipients need. It links no GMP.
cc_library(
    name = "encryption",
    srcs = [
        "encryption.cc",
        "parameters.cc",
        "public_key.cc",
        "secret_keys.cc",
        "seed_coding.cc",
    ],
    hdrs = [
        "encryption.h",
        "identity.h",
        "parameters.h",
        "public_key.h",
        "public_key_values.h",
        "secret_keys.h",
        "seed_coding.h",
    ],
    deps = [
        "//core/base",
        "//core/ring",
        "//core/sampler:binomial",
        "//core/trapdoor:basis",
    ],
)

cc_library(
    name = "issuer",
    srcs = [
        "issuer.cc",
        "trapdoor.cc",
    ],
    hdrs = [
        "issuer.h",
        "trapdoor.h",
    ],
    deps = [
        ":encryption",
        "//core/sampler:centred_sampler",
        "//core/sampler:facct",
        "//core/trapdoor:ntru",
        "//core/trapdoor:preimage_sampler",
    ],
)
