load("//tests/e2e:e2e.bzl", "e2e_test")

exports_files(["postgres.py"])

[e2e_test(
    name = name,
    data = [
        "formats.py",
        "steps.py",
    ],
) for name in [
    "audit_test",
    "backup_test",
    "custody_test",
    "faults_test",
    "secrets_test",
]]

[e2e_test(
    name = name,
    data = ["steps.py"],
    tags = ["needs-debian"],
) for name in [
    "clock_test",
    "token_test",
]]

e2e_test(
    name = "replicas_test",
    data = [
        "postgres.py",
        "steps.py",
        "//tests/server/audit:audit_test",
        "//tests/server/backup:backup_test",
        "//tests/server/custody:custody_test",
        "//tests/server/store:store_test",
    ],
    # Root runs PostgreSQL as another user, and Bazel's sandbox has only one.
    tags = ["no-sandbox"],
)


e2e_test(
    name = "golden_test",
    data = glob(["golden/*"]) + [
        "formats.py",
        "steps.py",
    ],
)

filegroup(
    name = "golden",
    srcs = glob(["golden/*"]),
    visibility = ["//tests:__subpackages__"],
)
