# Abseil, protobuf and the C++ library, for a program to carry inside it: as shared libraries they
# are some 80 files, and take longer to load than a client takes to run. They are compiled against
# the toolchain's headers, so their versions in sources.txt must be those of cxx.lock.

ABSEIL = glob(
    ["abseil-cpp/absl/%s/**/*.cc" % folder for folder in [
        "base",
        "container",
        "crc",
        "debugging",
        "hash",
        "log",
        "numeric",
        "profiling/internal",
        "status",
        "strings",
        "synchronization",
        "time",
        "types",
    ]],
    exclude = ["**/%s.cc" % name for name in [
        "*benchmark*",
        "*matchers*",
        "*mock*",
        "*test*",
        "*win*",
        "failure_signal_handler",
        "flags",
        "poison",
        "print_hash_of",
        "profile_builder",
    ]],
)

# These repeat a name of another file's.
ABSEIL_APART = glob(["abseil-cpp/**/%s.cc" % name for name in [
    "numbers",
    "time",
    "time_zone_posix",
    "utf8_for_code_point",
    "vlog_config",
]])

PROTOBUF = "protobuf/src/google/protobuf/%s.cc"

# What a client runs.
PARSING = [PROTOBUF % name for name in [
    "any_lite",
    "arena",
    "arena_align",
    "arenastring",
    "descriptor_database",
    "extension_set",
    "generated_enum_util",
    "generated_message_tctable_lite",
    "generated_message_util",
    "implicit_weak_message",
    "inlined_string_field",
    "io/coded_stream",
    "io/zero_copy_stream",
    "io/zero_copy_stream_impl",
    "io/zero_copy_stream_impl_lite",
    "map",
    "message_lite",
    "micro_string",
    "parse_context",
    "port",
    "raw_ptr",
    "repeated_field",
    "repeated_ptr_field",
    "stubs/common",
    "wire_format_lite",
]]

# Generated code refers to these, but a client spends next to no time in them.
REFLECTION = [PROTOBUF % name for name in [
    "any",
    "cpp_features.pb",
    "descriptor",
    "dynamic_message",
    "extension_set_heavy",
    "feature_resolver",
    "generated_message_bases",
    "generated_message_tctable_full",
    "generated_message_tctable_gen",
    "internal_feature_helper",
    "io/strtod",
    "io/tokenizer",
    "io/zero_copy_sink",
    "map_field",
    "message",
    "reflection_mode",
    "reflection_ops",
    "symbol_checker",
    "text_format",
    "unknown_field_set",
    "wire_format",
]]

REFLECTION_APART = [PROTOBUF % name for name in ["descriptor.pb", "generated_message_reflection"]]

# conda-forge's header leaves this to the library.
MISSING = """bool google::protobuf::io::CodedOutputStream::IsDefaultSerializationDeterministic() {
  return default_serialization_deterministic_.load(std::memory_order_relaxed);
}"""

# Parsing headers would be most of the work, so files are compiled together where they can be.
[genrule(
    name = "join_" + name,
    outs = [name + ".cc"],
    cmd = "{ printf '#include \"%s\"\\n' " + " ".join(files) + "; echo '%s'; } >$@" % ending,
) for name, files, ending in [
    ("abseil_1", [file for file in ABSEIL if file not in ABSEIL_APART], ""),
    ("abseil_2", ABSEIL_APART, ""),
    ("parsing", PARSING, MISSING),
    ("reflection_1", REFLECTION, ""),
    ("reflection_2", REFLECTION_APART, ""),
]]

[cc_library(
    name = name,
    srcs = srcs,
    copts = [optimisation, "-w"],
    linkstatic = True,
    textual_hdrs = parts,
    deps = ["@deps//:protobuf"],
) for name, optimisation, srcs, parts in [
    ("abseil", "-O1", ["abseil_1.cc", "abseil_2.cc"], ABSEIL),
    ("parsing", "-O1", ["parsing.cc"] + glob(["protobuf/third_party/utf8_range/utf8_range" + end for end in [".c", ".h", "*.inc"]]), PARSING),
    ("reflection", "-O0", ["reflection_1.cc", "reflection_2.cc"], REFLECTION + REFLECTION_APART),
]]

cc_library(
    name = "static_runtime",
    linkopts = ["-static-libstdc++", "-static-libgcc"],
    visibility = ["//visibility:public"],
    deps = [":abseil", ":parsing", ":reflection"],
)
