filegroup(
    name = "rules",
    srcs = glob(["*.yaml"]),
    visibility = ["//tests:__subpackages__"],
)
