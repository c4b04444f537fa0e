"""Libraries from outside the compiler's environment."""

load(":repos.bzl", "install_environment")

def _httplib_impl(ctx):
    ctx.symlink(install_environment(ctx, "http") + "/include/httplib.h", "inc/httplib.h")
    ctx.file("BUILD", """cc_library(
    name = "httplib",
    hdrs = ["inc/httplib.h"],
    includes = ["inc"],
    visibility = ["//visibility:public"],
)
""")

httplib_repo = repository_rule(_httplib_impl)

def _pypi_impl(ctx):
    pip = [install_environment(ctx, ctx.attr.environment) + "/bin/python", "-m", "pip", "install", "--quiet"]
    options = ["--no-deps", "--no-compile", "--only-binary=:all:", "--require-hashes"]
    ctx.watch(ctx.attr.requirements)
    result = ctx.execute(pip + options + ["--requirement", ctx.attr.requirements, "--target=site"])
    if result.return_code != 0:
        fail("could not install %s: %s" % (ctx.attr.requirements, result.stderr))
    ctx.file("run", '#!/bin/sh\n# pins %d\nPYTHONPATH="%s" exec "%s" -B "$@"\n' % (
        hash(ctx.read(ctx.attr.requirements)),
        ctx.path("site"),
        pip[0],
    ))
    ctx.file("BUILD", 'exports_files(["run"])\n')

pypi_repo = repository_rule(
    _pypi_impl,
    attrs = {
        "environment": attr.string(default = "cxx"),
        "requirements": attr.label(mandatory = True),
    },
    doc = "Installs pinned wheels when first needed. `:run` is a Python that can import them.",
)
