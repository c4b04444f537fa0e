"""Tests that run the real programs, with the fixtures of conftest.py."""

def e2e_test(name, data = [], **kwargs):
    """Runs NAME.py under pytest, with the toolchain's e2e environment on the PATH."""
    src = name + ".py"
    native.sh_test(
        name = name,
        srcs = ["@e2e_tools//:run"],
        args = ["python -B -m pytest -q -p no:cacheprovider $(rootpath %s)" % src],
        data = data + [src, "//tests/e2e:harness"],
        **kwargs
    )
