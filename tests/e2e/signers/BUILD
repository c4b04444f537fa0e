load("//tests/e2e:e2e.bzl", "e2e_test")

e2e_test(name = "signers_test")
