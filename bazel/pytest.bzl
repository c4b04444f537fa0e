"""Python tests, run by the toolchain's pytest with its programs (age, postgres, ...) on the PATH."""

def pytest_test(name, srcs, data = [], **kwargs):
    """Runs the `*_test.py` files of `srcs`. Programs in `data` are at their path in the tree."""
    native.sh_test(
        name = name,
        srcs = ["@test_tools//:run"],
        args = ["python", "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"] +
               ["$(rootpath %s)" % src for src in srcs if src.endswith("_test.py")],
        data = srcs + data,
        **kwargs
    )
