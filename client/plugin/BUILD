package(default_visibility = ["//core:from_client"])

cc_library(
    name = "encoding",
    srcs = [
        "bech32.cc",
        "encoding.cc",
    ],
    hdrs = [
        "bech32.h",
        "encoding.h",
    ],
    deps = ["//core/realm"],
)

cc_library(
    name = "protocol",
    srcs = [
        "conversation.cc",
        "identity_v1.cc",
        "profiles.cc",
        "recipient_v1.cc",
    ],
    hdrs = [
        "conversation.h",
        "profiles.h",
        "state_machines.h",
    ],
    deps = [
        ":encoding",
        "//client/sdk",
    ],
)

cc_library(
    name = "main",
    srcs = ["main.cc"],
    deps = [
        ":protocol",
        "//client/sdk:quiet",
    ],
)
