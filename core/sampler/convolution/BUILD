package(default_visibility = ["//core:from_sampler"])

cc_library(
    name = "convolution",
    srcs = ["convolution.cc"],
    hdrs = ["convolution.h"],
    deps = ["//core/sampler/cdt:reordered_cdt"],
)
