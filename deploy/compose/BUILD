filegroup(
    name = "compose",
    srcs = glob(
        ["**/*.yaml"],
        exclude = ["state/**"],
    ) + ["setup.sh"],
    visibility = ["//tests:__subpackages__"],
)
