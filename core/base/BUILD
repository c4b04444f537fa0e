package(default_visibility = ["//core:from_base"])

cc_library(
    name = "base",
    srcs = [
        "hash.cc",
        "random.cc",
        "secret.cc",
        "simd_path.cc",
    ],
    hdrs = [
        "bytes.h",
        "hash.h",
        "random.h",
        "secret.h",
        "simd_path.h",
    ],
    deps = [
        "@boringssl//:crypto",
        "@deps//:absl",
        "@deps//:hwy",
    ],
)
