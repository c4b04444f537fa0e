"""nanobind, and the headers of the Python that the binding is built for."""

load(":repos.bzl", "install_environment")

_DESCRIBE = """
import sys, sysconfig
if sys.implementation.name != "cpython" or sys.version_info < (3, 10) or "t" in sys.abiflags:
    sys.exit("Latte needs CPython 3.10 or later, with the GIL")
print(sysconfig.get_path("include"))
print("cp%d%d" % sys.version_info[:2])
"""

def _python_impl(ctx):
    prefix = install_environment(ctx, "binding")
    own_python = prefix + "/bin/python"
    python = ctx.getenv("LATTE_PYTHON") or own_python
    described = ctx.execute([python, "-c", _DESCRIBE])
    if described.return_code != 0:
        fail("cannot use %s: %s" % (python, described.stderr))
    include, tag = described.stdout.splitlines()
    if not ctx.path(include + "/Python.h").exists:
        fail("%s has no Python.h: install its headers (python3-dev on Debian)" % python)
    ctx.symlink(include, "inc/python")

    # Debian's pyconfig.h only includes the real one, from a folder that the compiler does not search.
    multiarch = "x86_64-linux-gnu/%s/pyconfig.h" % ctx.path(include).basename
    real_config = ctx.path(include).dirname.get_child(multiarch)
    if real_config.exists:
        ctx.symlink(real_config, "inc/" + multiarch)

    located = ctx.execute([own_python, "-I", "-c", "import nanobind; print(nanobind.__path__[0])"])
    for folder in ["include", "src", "ext"]:
        ctx.symlink("%s/%s" % (located.stdout.strip(), folder), "nanobind/" + folder)
    ctx.file("tag.txt", tag)
    ctx.template("BUILD", Label("//bazel:python.BUILD"))

python_repo = repository_rule(
    _python_impl,
    doc = "For the interpreter in $LATTE_PYTHON, or else the toolchain's, which the tests use.",
)
