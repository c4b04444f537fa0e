"""A real kube-apiserver judges the manifests. There is no node, so it starts no pod."""

import secrets

import pytest
import yaml
from harness import Authority, wait_for
from harness.server import free_address
from manifests import config_maps, only, pod_template, render
from tools import TOOLS, running, tool

OVERLAYS = ("root", "eng")


def etcd_command(folder, clients):
    peers = f"http://{free_address()}"
    return [
        TOOLS / "etcd",
        f"--data-dir={folder}/etcd",
        f"--listen-client-urls={clients}",
        f"--advertise-client-urls={clients}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
    ]


def api_server_command(folder, etcd, address):
    return [
        TOOLS / "kube-apiserver",
        f"--etcd-servers={etcd}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={address.split(':')[1]}",
        "--permit-address-sharing",
        "--endpoint-reconciler-type=none",
        f"--tls-cert-file={folder}/cert.pem",
        f"--tls-private-key-file={folder}/key.pem",
        f"--token-auth-file={folder}/tokens.csv",
        "--authorization-mode=AlwaysAllow",
        "--service-account-issuer=latte-test",
        f"--service-account-key-file={folder}/cert.pem",
        f"--service-account-signing-key-file={folder}/key.pem",
        "--service-cluster-ip-range=192.0.2.0/24",
    ]


@pytest.fixture(scope="module")
def apply(tmp_path_factory):
    """Applies objects strictly: an unknown field or a warning is an error."""
    folder = Authority().issue(tmp_path_factory.mktemp("cluster"), "127.0.0.1")
    token, etcd, address = secrets.token_hex(), f"http://{free_address()}", free_address()
    (folder / "tokens.csv").write_text(f"{token},admin,admin\n")
    connection = [f"--server=https://{address}", f"--certificate-authority={folder}/ca.pem"]
    connection += [f"--token={token}", "--kubeconfig=/dev/null", f"--cache-dir={folder}/cache"]

    def apply(objects, *options, status=0):
        strictly = ["--server-side", "--validate=strict", "--warnings-as-errors", *options]
        text = yaml.safe_dump_all(objects)
        return tool("kubectl", *connection, "apply", *strictly, "-f-", input=text, status=status)

    with (
        running(*etcd_command(folder, etcd)),
        running(*api_server_command(folder, etcd, address)) as server,
    ):

        def is_ready():
            assert server.poll() is None
            return tool("kubectl", *connection, "get", "--raw=/readyz", status=None).stdout == "ok"

        wait_for(is_ready, "kube-apiserver")
        yield apply


def pod_of(objects):
    metadata = {"name": "latte-pkg-0", "namespace": only(objects, "Namespace")["metadata"]["name"]}
    return {"apiVersion": "v1", "kind": "Pod", **pod_template(objects), "metadata": metadata}


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_the_objects_are_accepted_and_the_pod_is_restricted(apply, overlay):
    objects = render(overlay)
    assert apply(objects).stdout.count("applied") == len(objects)
    pod = pod_of(objects)
    apply([pod], "--dry-run=server")

    # The server does refuse what is wrong.
    pod["spec"]["securityContext"]["runAsNonRoot"] = False
    assert 'violates PodSecurity "restricted' in apply([pod], "--dry-run=server", status=1).stderr
    only(objects, "StatefulSet")["spec"]["replica"] = 3
    assert ".spec.replica" in apply(objects, "--dry-run=server", status=1).stderr


def test_a_copy_of_the_department_shares_nothing_with_it(apply):
    objects = render("eng", renamed="sales")
    apply(objects)
    assert "department: sales" in str(config_maps(objects))
    assert "eng" not in yaml.safe_dump_all(render("eng", True, renamed="sales"))


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_selectors_and_ports_meet_the_pod(overlay):
    objects = render(overlay)
    template = pod_template(objects)
    labels = template["metadata"]["labels"]
    ports = {
        each["name"]: each["containerPort"] for each in template["spec"]["containers"][0]["ports"]
    }
    admitted = set()
    for each in objects:
        match each["kind"], each.get("spec"):
            case "Service", spec:
                assert spec["selector"] == labels
                assert all(port["port"] == ports[port["targetPort"]] for port in spec["ports"])
            case "PodDisruptionBudget", spec:
                assert spec["selector"]["matchLabels"] == labels
            case "NetworkPolicy", spec:
                assert spec["podSelector"]["matchLabels"] == labels
                admitted |= {
                    port["port"] for rule in spec.get("ingress", []) for port in rule["ports"]
                }
    assert admitted == set(ports.values())


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_the_optional_components_fit(overlay):
    objects = render(overlay, optional_components=True)
    certificate, monitor = only(objects, "Certificate"), only(objects, "ServiceMonitor")
    assert certificate["metadata"]["namespace"] == f"latte-{overlay}"
    assert certificate["spec"]["uris"] == [f"spiffe://example.com/latte/{overlay}"]
    (tls,) = (each for each in pod_template(objects)["spec"]["volumes"] if each["name"] == "tls")
    assert tls["secret"] == {"secretName": certificate["spec"]["secretName"], "defaultMode": 0o440}

    (endpoint,) = monitor["spec"]["endpoints"]
    (scraped,) = (
        each
        for each in objects
        if each["kind"] == "Service"
        and monitor["spec"]["selector"]["matchLabels"].items() <= each["metadata"]["labels"].items()
        and endpoint["port"] in (port["name"] for port in each["spec"]["ports"])
    )
    assert scraped["spec"]["publishNotReadyAddresses"]
