"""Custody by a PKCS#11 token, on SoftHSM."""

import subprocess

import pytest
from harness.programs import built
from steps import ALICE, SHARES, assert_opens, encrypt_to, successor

MODULE = "/usr/lib/softhsm/libsofthsm2.so"
PIN = "open sesame"


@pytest.fixture
def token(tmp_path, monkeypatch):
    """The custody.pkcs11 section for an empty token."""
    (tmp_path / "tokens").mkdir()
    (tmp_path / "softhsm.conf").write_text(f"directories.tokendir = {tmp_path}/tokens\n")
    monkeypatch.setenv("SOFTHSM2_CONF", str(tmp_path / "softhsm.conf"))
    for label in ("other", "latte"):
        options = ["--free", "--label", label, "--pin", PIN, "--so-pin", "officer"]
        subprocess.run(["softhsm2-util", "--init-token", *options], check=True)
    (tmp_path / "pin").write_text(PIN + "\r\n", encoding="utf-8-sig")
    pin_file = str(tmp_path / "pin")
    return {"module": MODULE, "token_label": "latte", "key_label": "root", "pin_file": pin_file}


def pkcs11_tool(*args):
    command = ["pkcs11-tool", "--module", MODULE, "--token-label", "latte", "--pin", PIN, *args]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_key_that_cannot_leave_the_token_unseals_at_each_start(deployment, token):
    root = deployment.init_root(custody={"pkcs11": token}).start()
    objects = pkcs11_tool("--list-objects")
    assert objects.count("Secret Key Object; AES length 32") == 1
    assert "sensitive, always sensitive, never extractable, local" in objects
    deployment.operate("seal")
    deployment.operate("unseal")
    assert_opens(deployment, encrypt_to(deployment, ALICE))
    root.local("backup", "-o", root.folder / "backup")
    root.local("backup", "verify", root.folder / "backup")


def test_each_mistake_has_its_own_message(deployment, token, tmp_path):
    root = deployment.init_root(custody={"pkcs11": token})
    pkcs11_tool("--keygen", "--key-type", "AES:32", "--label", "unrelated", "--sensitive")
    pkcs11_tool("--keygen", "--key-type", "AES:32", "--label", "loose", "--extractable")
    (tmp_path / "wrong-pin").write_text("guess")
    (tmp_path / "wide-pin").write_text(PIN, encoding="utf-16")
    for change, status, words in [
        ({"module": str(tmp_path / "pin")}, 2, "not a PKCS#11 module"),
        ({"token_label": "late"}, 5, "no PKCS#11 token has the label"),
        ({"pin_file": str(tmp_path / "wrong-pin")}, 3, "refused the PIN"),
        ({"pin_file": str(tmp_path / "wide-pin")}, 2, "saved as UTF-8"),
        ({"pin_file": "/dev/zero"}, 2, "over the limit of 1024 bytes"),
        ({"key_label": "absent"}, 2, "does not exist"),
        ({"key_label": "unrelated"}, 2, "does not open the sealing key"),
        ({"key_label": "loose"}, 2, "can be extracted"),
    ]:
        root.configure(custody={"pkcs11": token | change})
        message = root.local("serve", status=status).stderr
        assert words in message
        assert PIN not in message
    assert "absent" not in pkcs11_tool("--list-objects")
    root.configure(custody={"pkcs11": token}).start()


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        ("last-try", 3, "one more wrong PIN would lock the token"),
        ("removed", 5, "failed with 0x32"),
        ("read-only", 0, ""),
    ],
)
def test_a_token_in_trouble_is_told_from_a_wrong_key(
    deployment, token, monkeypatch, fault, status, words
):
    root = deployment.init_root(custody={"pkcs11": token})
    root.local("backup", "-o", root.folder / "backup")
    monkeypatch.setenv("TOKEN_MODULE", MODULE)
    monkeypatch.setenv("TOKEN_FAULT", fault)
    module = str(built("tests/e2e/storage/faulty_token.so"))
    root.configure(custody={"pkcs11": token | {"module": module}})
    assert words in root.local("backup", "verify", root.folder / "backup", status=status).stderr


def test_rekey_onto_the_token_and_off_it(deployment, token):
    root = deployment.init_root()
    ciphertext = encrypt_to(deployment, ALICE)
    shares = ""
    for custody in ({"pkcs11": token}, SHARES, {"pkcs11": token | {"key_label": "second"}}):
        to = successor(deployment, root, custody=custody).config_file
        shares = root.local("rekey", "--to", to, input=shares).stdout
        root.configure(custody=custody).start("live")
        deployment.operate("unseal", input=shares)
        assert_opens(deployment, ciphertext)
        root.stop()
