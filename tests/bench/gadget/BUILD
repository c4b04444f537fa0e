cc_binary(
    name = "gadget_bench",
    srcs = ["gadget_bench.cc"],
    deps = [
        "//core/schemes/gpv:sign",
        "//core/trapdoor/gadget",
        "@deps//:benchmark",
    ],
)
