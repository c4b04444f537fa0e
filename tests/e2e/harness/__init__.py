"""Real processes, certificates and gRPC calls for the end-to-end tests."""

from .api import Api, Code, admin_pb, key_pb, refusal
from .deployment import OPERATOR, Deployment
from .pki import Authority
from .programs import LATTE, LATTE_PKG, latte, pkg, replace_file, run, wait_for
from .sandbox import Sandbox
from .server import Server

__all__ = [
    "LATTE",
    "LATTE_PKG",
    "OPERATOR",
    "Api",
    "Authority",
    "Code",
    "Deployment",
    "Sandbox",
    "Server",
    "admin_pb",
    "key_pb",
    "latte",
    "pkg",
    "refusal",
    "replace_file",
    "run",
    "wait_for",
]
