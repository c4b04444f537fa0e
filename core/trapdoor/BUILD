package(default_visibility = ["//core:from_trapdoor"])

cc_library(
    name = "basis",
    hdrs = ["basis.h"],
    deps = ["//core/ring:polynomial"],
)

# ffLDL and ffSampling: constant time, and no GMP.
cc_library(
    name = "preimage_sampler",
    srcs = [
        "ff_sampling.cc",
        "gram_schmidt.cc",
        "ldl_tree.cc",
        "limb_product.cc",
        "preimage_sampler.cc",
        "ternary_tree.cc",
        "tree_steps.h",
    ],
    hdrs = [
        "ff_sampling.h",
        "gram_schmidt.h",
        "ldl_tree.h",
        "limb_product.h",
        "preimage_sampler.h",
        "ternary_tree.h",
        "woven_spectra.h",
    ],
    deps = [
        ":basis",
        "//core/ring",
        "//core/ring:fft",
        "//core/sampler:window_sampler",
    ],
)

cc_library(
    name = "ntru",
    srcs = [
        "big_polynomial.cc",
        "length_reduction.cc",
        "ntru.cc",
        "ntru_solve.cc",
    ],
    hdrs = [
        "big_polynomial.h",
        "length_reduction.h",
        "ntru.h",
        "ntru_solve.h",
    ],
    deps = [
        ":basis",
        "//core/ring",
        "//core/ring:fft",
        "@deps//:gmp",
    ],
)
