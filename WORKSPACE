workspace(name = "latte")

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

register_toolchains("@deps//:toolchain")
