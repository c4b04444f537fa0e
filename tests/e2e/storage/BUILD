load("//tests/e2e:e2e.bzl", "e2e_test")

exports_files(["postgres.py"])

[e2e_test(
    name = name,
    data = ["steps.py"],
) for name in [
    "audit_test",
    "backup_test",
    "custody_test",
    "faults_test",
]]

e2e_test(
    name = "secrets_test",
    data = [
        "formats.py",
        "steps.py",
    ],
)

e2e_test(
    name = "clock_test",
    data = ["steps.py"],
    tags = ["needs-debian"],
)

cc_binary(
    name = "faulty_token.so",
    testonly = True,
    srcs = ["faulty_token.cc"],
    linkshared = True,
    deps = ["//server/custody:cryptoki"],
)

e2e_test(
    name = "token_test",
    data = [
        "steps.py",
        ":faulty_token.so",
    ],
    tags = ["needs-debian"],
)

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
    data = [
        "formats.py",
        "steps.py",
        ":golden",
    ],
)

filegroup(
    name = "golden",
    srcs = glob(["golden/*"]),
    visibility = ["//tests:__subpackages__"],
)
