package(default_visibility = ["//core:from_realm"])

cc_library(
    name = "certificate",
    srcs = [
        "certificate.cc",
        "x509.cc",
    ],
    hdrs = [
        "certificate.h",
        "x509.h",
    ],
    deps = [
        "//core/realm:io",
        "@boringssl//:crypto",
    ],
)

cc_library(
    name = "tls",
    srcs = [
        "channel.cc",
        "credentials.cc",
    ],
    hdrs = [
        "channel.h",
        "credentials.h",
    ],
    deps = [
        ":certificate",
        "@deps//:grpc",
    ],
)
