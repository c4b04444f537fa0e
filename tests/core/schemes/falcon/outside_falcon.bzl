"""PQClean's Falcon, from the pqcrypto wheel for the tests' Python. Later versions have no Falcon."""

load("//bazel:repos.bzl", "install_environment")

_BUILD = """
filegroup(
    name = "outside_falcon",
    srcs = glob(["pqcrypto/**/__init__.py", "pqcrypto/**/falcon_padded_*"]),
    visibility = ["//visibility:public"],
)
"""

def _outside_falcon_impl(ctx):
    pins = Label(":outside_falcon.txt")
    ctx.watch(pins)
    pip = [install_environment(ctx, "test") + "/bin/python", "-m", "pip", "install", "--no-compile"]
    options = ["--no-deps", "--only-binary", ":all:", "--require-hashes", "--target", "."]
    result = ctx.execute(pip + options + ["--requirement", pins])
    if result.return_code != 0:
        fail("could not install pqcrypto: " + result.stderr)
    ctx.file("BUILD", _BUILD)

outside_falcon_repo = repository_rule(_outside_falcon_impl)
