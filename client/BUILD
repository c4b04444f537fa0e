package(default_visibility = ["//core:from_client"])

cc_binary(
    name = "latte",
    deps = ["//client/cli:main"],
)

cc_binary(
    name = "age-plugin-latte",
    deps = ["//client/plugin:main"],
)
