package(default_visibility = ["//core:from_ring"])

cc_library(
    name = "polynomial",
    srcs = ["polynomial.cc"],
    hdrs = ["polynomial.h"],
    deps = ["//core/base:lanes"],
)

cc_library(
    name = "ring",
    srcs = [
        "ntt.cc",
        "ntt.h",
        "packing.cc",
        "ring.cc",
    ],
    hdrs = [
        "modulus.h",
        "packing.h",
        "ring.h",
    ],
    deps = [":polynomial"],
)

cc_library(
    name = "fft",
    srcs = ["fft.cc"],
    hdrs = [
        "complex.h",
        "double_double.h",
        "fft.h",
    ],
    deps = [":polynomial"],
)
