exports_files([".clang-tidy"])

exports_files(["LICENSE"])

# The pages whose commands //tests/e2e/manual runs.
filegroup(
    name = "manual",
    srcs = glob([
        "README.md",
        "docs/**/*.md",
    ]),
    visibility = ["//tests:__subpackages__"],
)
