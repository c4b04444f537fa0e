package(default_visibility = ["//core:from_server"])

# Writing the log.
cc_library(
    name = "audit",
    srcs = [
        "chain.cc",
        "chain.h",
        "event.cc",
        "log.cc",
        "record.cc",
    ],
    hdrs = [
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
