cc_binary(
    name = "signatures_bench",
    srcs = ["signatures_bench.cc"],
    deps = [
        "//core/schemes/signature:signer",
        "//tests/core/schemes/signature:fresh_signer",
        "@deps//:benchmark",
    ],
)
