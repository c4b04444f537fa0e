genrule(
    name = "image",
    srcs = ["//deploy/packages:tarball"],
    outs = ["latte-pkg.oci.tar"],
    cmd = "PYTHONPATH=deploy/packages $(location @image_tools//:run) python -B $(location make_image.py) $< $@",
    tags = ["manual"],
    tools = [
        "make_image.py",
        "//deploy/packages:archives.py",
        "@image_tools//:run",
    ],
    visibility = ["//tests:__subpackages__"],
)
