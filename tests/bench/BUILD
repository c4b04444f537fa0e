cc_binary(
    name = "latte_bench",
    visibility = ["//tests:__subpackages__"],
    srcs = ["latte_bench.cc"],
    deps = [
        "//tests/core/schemes/latte:test_realm",
        "@deps//:benchmark",
    ],
)
