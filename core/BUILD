# Each layer is visible to itself and to the layers below it in this list.

package_group(
    name = "from_base",
    includes = [":from_ring"],
    packages = ["//core/base/..."],
)

package_group(
    name = "from_ring",
    includes = [":from_sampler"],
    packages = ["//core/ring/..."],
)

package_group(
    name = "from_sampler",
    includes = [":from_trapdoor"],
    packages = ["//core/sampler/..."],
)

package_group(
    name = "from_trapdoor",
    includes = [":from_schemes"],
    packages = ["//core/trapdoor/..."],
)

package_group(
    name = "from_schemes",
    includes = [":from_realm"],
    packages = ["//core/schemes/..."],
)

package_group(
    name = "from_realm",
    includes = [":from_client"],
    packages = ["//core/realm/..."],
)

package_group(
    name = "from_client",
    includes = [":from_server"],
    packages = ["//client/..."],
)

package_group(
    name = "from_server",
    packages = [
        "//deploy/...",
        "//k8s/...",
        "//server/...",
        "//tests/...",
    ],
)
