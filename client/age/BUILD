package(default_visibility = ["//core:from_client"])

# The age v1 container (c2sp.org/age). It knows no recipient type.
cc_library(
    name = "age",
    srcs = [
        "armor.cc",
        "file.cc",
        "header.cc",
        "io.cc",
        "keys.cc",
        "payload.cc",
        "stanza.cc",
    ],
    hdrs = [
        "armor.h",
        "file.h",
        "header.h",
        "io.h",
        "keys.h",
        "payload.h",
        "stanza.h",
    ],
    deps = [
        "//client/include",
        "//core/realm:io",
    ],
)
