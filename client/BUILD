package(default_visibility = ["//core:from_client"])

# A sanitizer needs the shared C++ library, and its suppressions name the others.
config_setting(
    name = "sanitized",
    define_values = {"sanitized": "yes"},
)

ADD_DESCRIPTORS = "_ZN6google8protobuf8internal14AddDescriptorsEPKNS1_15DescriptorTableE"

cc_library(
    name = "quick_start",
    srcs = ["late_descriptors.cc"],
    linkopts = ["-Wl,--wrap=" + ADD_DESCRIPTORS],
    local_defines = ['LATTE_ADD_DESCRIPTORS=\\"%s\\"' % ADD_DESCRIPTORS],
    deps = select({
        ":sanitized": ["@deps//:protobuf"],
        "//conditions:default": ["@static_runtime"],
    }),
    alwayslink = True,
)

[cc_binary(
    name = name,
    linkopts = select({
        ":sanitized": [],
        "//conditions:default": ["-Wl,--version-script=$(location no_exports.lds)"],
    }),
    deps = [
        "no_exports.lds",
        main,
    ] + select({
        ":sanitized": [],
        "//conditions:default": [":quick_start"],
    }),
) for name, main in [
    ("latte", "//client/cli:main"),
    ("age-plugin-latte", "//client/plugin:main"),
]]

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
