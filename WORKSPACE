workspace(name = "latte")

load("//bazel:python.bzl", "python_repo")
load("//bazel:repos.bzl", "boringssl_repo", "libraries_repo", "programs_repo")
load("//tests/core/schemes/falcon:outside_falcon.bzl", "outside_falcon_repo")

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

outside_falcon_repo(name = "outside_falcon")

register_toolchains("@deps//:toolchain")

programs_repo(
    name = "e2e_tools",
    environment = "e2e",
)
