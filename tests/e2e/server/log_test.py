"""What a server writes to standard error."""

import json
import os
import subprocess

from harness import Code
from harness.programs import DEADLINE

ALICE, DAVE = "eng/alice@example.com", "/dave@hq.example.com"


def test_one_request_id_joins_the_reply_the_log_and_the_audit_record(sandbox):
    eng = sandbox.departments["eng"]
    call, request = eng.api(sandbox.users[ALICE]).callable("Extract")
    _, finished = call.with_call(request(name=ALICE), timeout=DEADLINE)
    request_id = dict(finished.trailing_metadata())["latte-request-id"]
    (record,) = eng.audit(request_id=request_id)
    (line,) = (line for line in eng.logs() if line.get("request_id") == request_id)
    assert record["identity"] == line["identity"] == ALICE


def test_the_log_is_json_whatever_a_caller_sends(sandbox):
    eng = sandbox.departments["eng"]
    name = 'x"\\\n{"level":"forged"}\x1b\u2028'
    assert eng.api(sandbox.users[ALICE]).code("Extract", name=name) == Code.INVALID_ARGUMENT
    text = eng.log_file.read_text()
    lines = [json.loads(line) for line in text.split("\n")[:-1]]
    assert any(line.get("identity") == name for line in lines)
    assert {line["level"] for line in lines} <= {"info", "warning", "error"}
    assert any(line.get("simd") in ("portable", "avx2", "avx512") for line in lines)


def test_an_unread_log_does_not_stall_the_server(deployment):
    root = deployment.init_root().start(stderr=subprocess.PIPE)
    api = root.api(deployment.profile("dave@hq.example.com"))
    # Escaped, each name is longer than what a pipe with any room is sure to take.
    answers = api.BatchExtract(requests=[{"name": "\x01" * 1000}] * 200)
    assert len(list(answers)) == 200
    os.read(root.process.stderr.fileno(), 1 << 20)
    assert api.Extract(name=DAVE).key
    assert b'"dropped_lines"' in os.read(root.process.stderr.fileno(), 1 << 20)
