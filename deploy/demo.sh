#!/usr/bin/env bash
# Usage: demo.sh LATTE_PKG LATTE
# Root -> department -> encrypt -> fetch -> decrypt, with real servers in a temporary folder.
set -euo pipefail
PATH="$(cd "$(dirname "$1")" && pwd):$(cd "$(dirname "$2")" && pwd):$PATH"
folder="$(mktemp -d)"
sandbox=""

clean_up() {
  if [[ -n "$sandbox" ]] && kill "$sandbox" 2>/dev/null; then wait "$sandbox" || true; fi
  rm -rf "$folder"
}
trap clean_up EXIT
cd "$folder"

milliseconds() { date +%s%3N; }
explain() { printf '\n# %s\n' "$1"; }

# Prints, runs and times a command line, which must end with the given exit status.
step() {
  local expected=$1 command=$2 status=0 start
  printf '$ %s\n' "$command"
  start=$(milliseconds)
  eval "$command" || status=$?
  printf '  [%d ms, exit status %d]\n' $(($(milliseconds) - start)) "$status"
  if ((status != expected)); then
    echo "The demo failed: that step should have ended with exit status $expected." >&2
    exit 1
  fi
}

wait_until_ready() {
  sandbox=$!
  until [[ -f realm/ready.json ]]; do
    kill -0 "$sandbox" 2>/dev/null || return 1
    sleep 0.02
  done
}

explain "Start a root and the department eng, which gets its basis from the root over gRPC."
step 0 "latte-pkg sandbox --dir realm --user eng/alice@example.com --user eng/bob@example.com \\
    >/dev/null & wait_until_ready"
step 0 "LATTE_HOME=realm/operator latte-pkg status --department eng"
step 0 "latte-pkg audit export --config realm/root/config.yaml | grep '\"Delegate\"'"

explain "Encrypt to a name. The sender has only the public realm file, and uses no network."
step 0 "echo 'Meet me at the espresso machine.' >note.txt"
step 0 "latte encrypt --realm realm/realm.pem -r eng/alice@example.com -o note.age note.txt"
step 0 "latte inspect note.age"

explain "Alice fetches her key from eng over mutual, post-quantum TLS, and decrypts."
step 0 "LATTE_HOME=realm/users/alice latte key fetch"
step 0 "LATTE_HOME=realm/users/alice latte decrypt note.age"

explain "Bob is no recipient, and the server refuses him Alice's key."
step 3 "LATTE_HOME=realm/users/bob latte decrypt note.age"
step 3 "LATTE_HOME=realm/users/bob latte key fetch eng/alice@example.com"

explain "The department recorded both requests before it answered them."
step 0 "latte-pkg audit export --config realm/departments/eng/config.yaml | grep Extract"
