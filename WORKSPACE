workspace(name = "latte")

load("//bazel:extras.bzl", "httplib_repo", "pypi_repo")
load("//bazel:python.bzl", "python_repo")
load("//bazel:repos.bzl", "boringssl_repo", "libraries_repo", "programs_repo")

# Bazel 7 would download these rules, of which we use nothing. See also rules_java in .bazelrc.
local_repository(
    name = "rules_cc",
    path = "bazel/stubs/rules_cc",
)

local_repository(
    name = "rules_python",
    path = "bazel/stubs/rules_python",
)

libraries_repo(name = "deps")

boringssl_repo(name = "boringssl")

programs_repo(
    name = "test_tools",
    environment = "test",
)

programs_repo(
    name = "lint_tools",
    environment = "lint",
)

programs_repo(
    name = "build_tools",
    environment = "cxx",
)

python_repo(name = "python")

pypi_repo(
    name = "outside_falcon",
    environment = "test",
    requirements = "//tests/core/schemes/falcon:outside_falcon.txt",
)

httplib_repo(name = "httplib")

programs_repo(
    name = "deploy_tools",
    environment = "deploy",
)

programs_repo(
    name = "image_tools",
    environment = "image",
)

pypi_repo(
    name = "grafana_sdk",
    requirements = "//bazel:toolchain/grafana.txt",
)

register_toolchains("@deps//:toolchain")
