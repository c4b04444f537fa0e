"""Tests that run the real programs, with the fixtures of conftest.py."""

def e2e_test(name, data = [], **kwargs):
    """Runs NAME.py under pytest, with the toolchain's test environment on the PATH."""
    src = name + ".py"
    native.sh_test(
        name = name,
        srcs = ["@test_tools//:run"],
        args = ["python tests/e2e/sanitizers.py -B -m pytest -q -p no:cacheprovider $(rootpath %s)" % src],
        data = data + [src, "//tests/e2e:harness"],
        **kwargs
    )

def e2e_program(name, data = []):
    """Runs NAME.py, a measurement that uses the harness and that only `bazel run` starts."""
    src = name + ".py"
    native.sh_binary(
        name = name,
        srcs = ["@test_tools//:run"],
        args = ["env PYTHONPATH=tests/e2e python -B $(rootpath %s)" % src],
        data = data + [src, "//tests/e2e:harness"],
        tags = ["manual"],
    )
