cc_binary(
    name = "sampler_bench",
    srcs = ["sampler_bench.cc"],
    deps = [
        "//core/sampler:centred_sampler",
        "//core/sampler:facct",
        "//core/sampler/cdt:reordered_cdt",
        "//core/sampler/cdt:twin_cdt",
        "//core/sampler/convolution",
        "//core/sampler/cosac",
        "@deps//:benchmark",
    ],
)
