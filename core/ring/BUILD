package(default_visibility = ["//core:from_ring"])

cc_library(
    name = "polynomial",
    srcs = ["polynomial.cc"],
    hdrs = ["polynomial.h"],
    deps = ["//core/base"],
)

cc_library(
    name = "ternary",
    srcs = ["ternary.cc"],
    hdrs = ["ternary.h"],
    deps = [":polynomial"],
)

cc_library(
    name = "ring",
    srcs = [
        "ntt.cc",
        "ntt.h",
        "packing.cc",
        "ring.cc",
        "ternary_ntt.cc",
        "ternary_ntt.h",
    ],
    hdrs = [
        "modulus.h",
        "packing.h",
        "ring.h",
        "words.h",
    ],
    implementation_deps = [":ternary"],
    deps = [":polynomial"],
)

cc_library(
    name = "fft",
    srcs = [
        "fft.cc",
        "ternary_fft.cc",
    ],
    hdrs = [
        "complex.h",
        "double_double.h",
        "fft.h",
        "fft_layers.h",
        "ternary_fft.h",
    ],
    deps = [":ternary"],
)
