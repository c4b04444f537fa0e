"""Runs protoc without rules_proto, which Bazel would have to download."""

def _generate(name, src, imports, outs, flags, tools = []):
    native.genrule(
        name = name + "_generate",
        srcs = [src] + imports,
        outs = outs,
        tools = ["@deps//:bin/protoc", "@deps//:well_known_protos"] + tools,
        cmd = "$(location @deps//:bin/protoc) -I. -Iexternal/deps/inc/protobuf %s $(location %s)" % (flags, src),
    )

def _library(name, stem, deps, **kwargs):
    native.cc_library(name = name, srcs = [stem + ".cc"], hdrs = [stem + ".h"], copts = ["-w"], deps = deps, **kwargs)

def cc_messages(name, src, imports = [], deps = [], **kwargs):
    """The messages of `src`, without gRPC. `imports` are .proto files; `deps` their libraries."""
    stem = src.removesuffix(".proto") + ".pb"
    _generate(name, src, imports, [stem + ".h", stem + ".cc"], "--cpp_out=$(GENDIR)")
    _library(name, stem, deps + ["@deps//:protobuf"], **kwargs)

def cc_services(name, src, messages, imports = [], **kwargs):
    """The gRPC stubs of `src`, whose cc_messages target is `messages`."""
    stem = src.removesuffix(".proto") + ".grpc.pb"
    plugin = "@deps//:bin/grpc_cpp_plugin"
    flags = "--grpc_out=$(GENDIR) --plugin=protoc-gen-grpc=$(location %s)" % plugin
    _generate(name, src, imports, [stem + ".h", stem + ".cc"], flags, [plugin])
    _library(name, stem, [messages, "@deps//:grpc"], **kwargs)
