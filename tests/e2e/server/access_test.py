"""Every RPC as every kind of caller."""

import pytest
from harness import Authority, Code, Deployment, replace_file
from harness.api import METHODS
from harness.grpcurl import grpcurl

USER, OTHER, LEAVER, RECOVERY = (f"{name}@hq.example.com" for name in ("al", "bo", "cy", "di"))

# What each caller gets unless the table names it.
REFUSED = {
    "none": Code.UNAVAILABLE,
    "wrong CA": Code.UNAVAILABLE,
    "expired": Code.UNAVAILABLE,
    "on the CRL": Code.UNAUTHENTICATED,
    "barred": Code.UNAUTHENTICATED,
    "no SAN": Code.UNAUTHENTICATED,
    "revoked": Code.PERMISSION_DENIED,
    "user": Code.PERMISSION_DENIED,
    "other user": Code.PERMISSION_DENIED,
    "department": Code.PERMISSION_DENIED,
    "other department": Code.PERMISSION_DENIED,
    "other operator": Code.PERMISSION_DENIED,
    "operator": Code.PERMISSION_DENIED,
    "recovery": Code.PERMISSION_DENIED,
}
CALLERS = list(REFUSED)
CONNECTED, ADMITTED = CALLERS[CALLERS.index("on the CRL") :], CALLERS[CALLERS.index("user") :]
OPERATOR = ["operator"]

# The RPC, who may call it, and its request. Later rows rely on earlier ones.
TABLE = [
    ("Check", CONNECTED, {}),
    ("GetRealm", ADMITTED, {}),
    ("WhoAmI", ADMITTED, {}),
    ("Extract", ["user"], {"name": USER}),
    ("Extract", ["recovery"], {"name": USER, "recovery_reason": "a test"}),
    ("BatchExtract", ["user"], {"requests": [{"name": USER}]}),
    ("BatchExtract", ["recovery"], {"requests": [{"name": USER, "recovery_reason": "a test"}]}),
    ("GrantDelegation", OPERATOR, {"department": "eng"}),
    ("Delegate", ["department"], lambda world: {"request_file": world.request}),
    ("GetStatus", OPERATOR, {}),
    ("Seal", OPERATOR, {}),
    ("Unseal", OPERATOR, {}),
    ("Revoke", OPERATOR, {"name": "ed@hq.example.com"}),
    ("Reinstate", OPERATOR, {"name": "ed@hq.example.com"}),
    ("BarCertificate", OPERATOR, lambda world: {"certificate": world.barred}),
    ("InstallRealm", OPERATOR, lambda world: {"realm_file": world.realm()}),
    ("KeyGen", OPERATOR, {"realm_name": "other"}),
    ("SetManager", OPERATOR, {"manager": "eng"}),
    ("RenewRealm", OPERATOR, {}),
    ("GetExposure", OPERATOR, {"department": "eng"}),
    ("RaiseGeneration", OPERATOR, {"department": "sales"}),
]


class World:
    """A root, and a connection to it for each caller."""

    def __init__(self, deployment):
        self.root = deployment.init_root()
        eng, sales = deployment.server("eng"), deployment.server("sales")
        for department in (eng, sales):
            deployment.add_department(department, grant=False)
        eng.local("init")
        eng.local("delegation", "request", "-o", eng.folder / "request.pem")
        self.request = (eng.folder / "request.pem").read_text()

        # Each bad certificate has the SANs of all who are allowed anything.
        allowed = (USER, RECOVERY, deployment.san("eng"), "spiffe://example.com/operator")
        self.profiles = {
            "none": deployment.profile(),
            "wrong CA": deployment.profile(*allowed, authority=Authority()),
            "expired": deployment.profile(*allowed, ends_in=-1),
            "on the CRL": deployment.profile(*allowed),
            "barred": deployment.profile(*allowed),
            "no SAN": deployment.profile(common_name=USER),
            "revoked": deployment.profile(LEAVER),
            "user": deployment.profile(USER),
            "other user": deployment.profile(OTHER),
            "department": eng.folder,
            "other department": sales.folder,
            "other operator": deployment.profile("spiffe://example.com/eng-operator"),
            "operator": deployment.operator,
            "recovery": deployment.profile(RECOVERY),
        }
        for file in ("cert.pem", "key.pem"):
            (self.profiles["none"] / file).unlink()
        self.barred = (self.profiles["barred"] / "cert.pem").read_text()
        self.root.local("bar", self.profiles["barred"] / "cert.pem")
        self.root.local("revoke", LEAVER)
        eng.set_policy(operators=["spiffe://example.com/eng-operator"])
        rules = [{"callers": ["*"]}, {"callers": [LEAVER], "names": [USER]}]
        self.root.set_policy(recovery=[RECOVERY, LEAVER], rules=rules)
        crl = deployment.authority.crl(self.profiles["on the CRL"])
        replace_file(self.root.folder / "crl.pem", crl)
        self.root.configure(tls=self.root.config["tls"] | {"crl_files": ["crl.pem"]}).start()
        self.apis = {caller: self.root.api(self.profiles[caller]) for caller in CALLERS}

    def realm(self):
        return self.apis["user"].GetRealm().realm_file

    def outcome(self, caller, rpc, fields):
        api = self.apis[caller]
        code = api.code(rpc, **fields)
        if rpc == "BatchExtract" and code == Code.OK:
            (answer,) = api.BatchExtract(**fields)
            assert bool(answer.issued.key) == (answer.code == 0)
            return next(code for code in Code if code.value[0] == answer.code)
        return code


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("access")) as deployment:
        yield World(deployment)


def test_the_table_has_every_rpc_that_the_server_offers(world):
    def listed(*service):
        return grpcurl(world.profiles["user"], world.root.address, "list", *service).stdout.split()

    services = [name for name in listed() if not name.startswith("grpc.")]
    offered = {method.rsplit(".")[-1] for name in services for method in listed(name)}
    assert offered | {"Check"} == {rpc for rpc, _, _ in TABLE} == set(METHODS) - {"Watch"}


def test_every_rpc_as_every_caller(world):
    wrong = []
    for rpc, allowed, request in TABLE:
        fields = request(world) if callable(request) else request
        # Past the access check, KeyGen finds that the root has a realm.
        success = Code.ALREADY_EXISTS if rpc == "KeyGen" else Code.OK
        for caller in CALLERS:
            got = world.outcome(caller, rpc, fields)
            if got != (success if caller in allowed else REFUSED[caller]):
                wrong.append((rpc, caller, got))
    assert not wrong

    records = world.root.audit()
    for rpc, allowed, _ in TABLE:
        refused = {
            record["certificate_serial"]
            for record in records
            if record["rpc"] == rpc and record["outcome"] in ("denied", "unauthenticated")
        }
        assert len(refused) >= len(set(CONNECTED) - set(allowed)), rpc
