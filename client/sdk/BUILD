package(default_visibility = ["//core:from_client"])

# latte/{errors,info,sender,streams}.h. It links neither gRPC nor GMP.
cc_library(
    name = "encrypt",
    srcs = [
        "errors.cc",
        "file_lock.cc",
        "inspect.cc",
        "key_id.cc",
        "latte_stanza.cc",
        "realm_store.cc",
        "sender.cc",
        "streams.cc",
    ],
    hdrs = [
        "file_lock.h",
        "key_id.h",
        "latte_stanza.h",
        "realm_store.h",
    ],
    deps = [
        "//client/age",
        "//client/include",
        "//core/realm",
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
    name = "failover",
    srcs = ["failover.cc"],
    hdrs = ["failover.h"],
    deps = ["//core/realm"],
)

cc_library(
    name = "connections",
    srcs = ["connections.cc"],
    hdrs = ["connections.h"],
    deps = [
        "//client/include",
        "//core/realm",
        "//core/realm/tls",
        "//proto:key_service_grpc",
    ],
)

# All of latte/*.h.
cc_library(
    name = "sdk",
    srcs = [
        "bootstrap.cc",
        "client.cc",
        "extract.cc",
        "profile.cc",
        "survey.cc",
        "unwrap.cc",
    ],
    hdrs = [
        "bootstrap.h",
        "extract.h",
        "profile.h",
        "survey.h",
        "unwrap.h",
    ],
    deps = [
        ":connections",
        ":encrypt",
        ":failover",
        ":key_cache",
    ],
    alwayslink = True,
)

cc_library(
    name = "quiet",
    srcs = ["quiet.cc"],
    hdrs = ["quiet.h"],
    deps = ["@deps//:absl"],
)
