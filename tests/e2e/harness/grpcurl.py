"""grpcurl, a client that learns the API from the server's reflection."""

from .programs import run


def grpcurl(profile, *args, hybrid=True, status=0):
    """Runs it as the holder of `profile`. Without `hybrid` its key exchange is classical."""
    files = [f"-cacert={profile}/ca.pem", f"-cert={profile}/cert.pem", f"-key={profile}/key.pem"]
    return run("env", f"GODEBUG=tlsmlkem={int(hybrid)}", "grpcurl", *files, *args, status=status)
