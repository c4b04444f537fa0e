cc_binary(
    name = "signatures_bench",
    srcs = ["signatures_bench.cc"],
    deps = [
        "//core/schemes/signature:signer",
        "@deps//:benchmark",
    ],
)
