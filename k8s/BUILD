filegroup(
    name = "k8s",
    srcs = glob(["**/*.yaml"]),
    visibility = ["//tests:__subpackages__"],
)
