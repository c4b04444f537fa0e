package(default_visibility = ["//core:from_client"])

cc_binary(
    name = "latte",
    deps = ["//client/cli:main"],
)

cc_binary(
    name = "age-plugin-latte",
    deps = ["//client/plugin:main"],
)

# The installed SDK. The second is a subset of the first, so a program links only one.
[cc_binary(
    name = name,
    linkopts = [
        "-Wl,-soname," + name,
        "-Wl,--version-script=$(location exports.lds)",
        "-Wl,-z,defs",
    ],
    linkshared = True,
    tags = ["manual"],
    deps = [
        "exports.lds",
        library,
    ],
) for name, library in [
    ("liblatte.so.0", "//client/sdk"),
    ("liblatte_encrypt.so.0", "//client/sdk:encrypt"),
]]
