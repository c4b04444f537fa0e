filegroup(
    name = "files",
    srcs = [
        "latte-pkg.sysusers",
        "latte-pkg@.service",
    ],
    visibility = ["//core:from_server"],
)
