package(default_visibility = ["//core:from_server"])

# Writing the log.
cc_library(
    name = "audit",
    srcs = [
        "chain.cc",
        "event.cc",
        "log.cc",
        "record.cc",
    ],
    hdrs = [
        "chain.h",
        "event.h",
        "log.h",
        "record.h",
    ],
    deps = [
        "//core/realm:io",
        "//core/schemes/signature:signer",
        "//proto:audit",
        "//server/store",
    ],
)

# Exporting, verifying and archiving it.
cc_library(
    name = "review",
    srcs = [
        "archive.cc",
        "archive_file.cc",
        "certified_keys.cc",
        "export.cc",
        "verify.cc",
    ],
    hdrs = [
        "archive.h",
        "archive_file.h",
        "certified_keys.h",
        "export.h",
        "verify.h",
    ],
    deps = [
        ":audit",
        "//client/command_line:json",
        "//core/realm",
        "//server/store:frames",
    ],
)
