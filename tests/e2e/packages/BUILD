load("//tests/e2e:e2e.bzl", "e2e_test")

# They mount over the toolchain and start Bazel themselves, so they run outside the sandbox. Nothing
# is compiled twice: the second Bazel finds the first one's results in their shared disk cache.
[e2e_test(
    name = name,
    size = "large",
    data = data + [
        "stranger.py",
        "//tests/e2e/manual:pages.py",
    ],
    tags = [
        "needs-debian",
        "no-sandbox",
    ],
) for name, data in [
    (
        "archives_test",
        [
            "//:manual",
            "//deploy/packages:deb",
            "//deploy/packages:tarball",
        ],
    ),
    (
        "pip_test",
        [
            "//client:age-plugin-latte",
            "//client/python:package",
        ],
    ),
]]
