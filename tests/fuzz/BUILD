# Run these with --config=asan: `:short` is seeded, and `:long` takes ten minutes for each target.

TARGETS = [
    "age_header",
    "age_armor",
    "age_stanza",
    "plugin",
    "realm_file",
    "names",
    "keys",
    "ciphertexts",
    "signatures",
    "delegation",
    "shares",
    "backups",
    "policies",
    "batches",
]

cc_library(
    name = "targets",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//client/plugin:protocol",
        "//core/realm:signing",
        "//server/audit:review",
        "//server/backup",
        "//server/config",
        "//server/delegation",
        "//server/policy",
        "//server/rpc:wire",
        "//tests/client/age:trickle",
        "//tests/core/schemes/latte:golden_identities",
        "//tests/tools/falcon:response_file",
    ],
    alwayslink = True,
)

cc_binary(
    name = "fuzzer",
    data = [
        "//tests/core/schemes/latte:golden",
        "//tests/core/schemes/signature:golden",
        "//tests/e2e/storage:golden",
        "//tests/server/config:golden",
    ],
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = [":targets"],
)

RUNS = [(target + "_short", target, "-seed=1 -runs=2000") for target in TARGETS] + [
    (target + "_long", target, "-max_total_time=600")
    for target in TARGETS
] + [("planted_short", "planted", "-seed=1 -runs=2000000")]

[sh_test(
    name = name,
    timeout = "long",
    srcs = ["run.sh"],
    args = ["$(rootpath :fuzzer)", target, flags],
    data = [":fuzzer"],
    tags = ["manual"],
) for name, target, flags in RUNS]

[test_suite(
    name = length,
    tags = ["manual"],
    tests = [name for name, _, _ in RUNS if name.endswith(length)],
) for length in [
    "short",
    "long",
]]
