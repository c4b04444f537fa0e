package(default_visibility = ["//core:from_client"])

# All of latte/*.h but Client and RecordOpener. It links neither gRPC nor GMP.
cc_library(
    name = "encrypt",
    srcs = [
        "decrypt.cc",
        "errors.cc",
        "partners.cc",
        "realm_store.cc",
        "record_sealer.cc",
        "sender.cc",
        "sender_realms.cc",
        "shares.cc",
        "streams.cc",
    ],
    hdrs = [
        "certified_key.h",
        "decrypt.h",
        "partners.h",
        "realm_store.h",
        "record_locks.h",
        "sender_realms.h",
        "shares.h",
        "streams.h",
    ],
    deps = [
        "//client/include",
        "//common/cli",
        "//common/os:file_lock",
        "//common/os:profile_paths",
        "//core/format:data_key",
        "//core/format/age:signed_payload",
        "//core/format/age:threshold",
    ],
    # The shared libraries export what nothing here calls.
    alwayslink = True,
)

cc_library(
    name = "key_cache",
    srcs = ["key_cache.cc"],
    hdrs = ["key_cache.h"],
    deps = [":encrypt"],
)

cc_library(
    name = "rewrap",
    srcs = [
        "rewrap.cc",
        "rewrap_in_place.cc",
        "rewrap_plan.cc",
    ],
    hdrs = [
        "rewrap.h",
        "rewrap_in_place.h",
        "rewrap_plan.h",
    ],
    deps = [
        ":encrypt",
        "//common/os:in_place",
    ],
)

cc_library(
    name = "connections",
    srcs = [
        "connections.cc",
        "credentials.cc",
    ],
    hdrs = [
        "connections.h",
        "credentials.h",
    ],
    deps = [
        ":encrypt",
        "//client/include",
        "//common/net:byte_channel",
        "//common/net:failover",
        "//common/net:http_and_jwt",
        "//common/os:profile_paths",
        "//core/format",
        "//core/format:sign_in",
        "//proto:key_service",
        "//proto:sign_in_service",
    ],
)

# All of latte/*.h.
cc_library(
    name = "sdk",
    srcs = [
        "bootstrap.cc",
        "client.cc",
        "client_rewrap.cc",
        "extract.cc",
        "follower.cc",
        "hidden_keys.cc",
        "holdings.cc",
        "holdings.h",
        "partner_profiles.cc",
        "profile.cc",
        "profile_keys.cc",
        "race.cc",
        "race.h",
        "record_opener.cc",
        "sender_check.cc",
        "sender_keys.cc",
        "tls_files.cc",
    ],
    hdrs = [
        "bootstrap.h",
        "extract.h",
        "follower.h",
        "hidden_keys.h",
        "partner_profiles.h",
        "profile.h",
        "profile_keys.h",
        "sender_check.h",
        "sender_keys.h",
        "tls_files.h",
    ],
    deps = [
        ":connections",
        ":encrypt",
        ":key_cache",
        ":rewrap",
        "//common/net:failover",
    ],
    alwayslink = True,
)

cc_library(
    name = "quiet",
    hdrs = ["quiet.h"],
    deps = ["@deps//:absl"],
)
