#!/usr/bin/env bash
# Makes ./state and ./.env for compose.yaml: a CA, a realm, the department eng and two profiles.
# Needs latte-pkg on the PATH.
set -euo pipefail
cd "$(dirname "$0")"
if [[ -e state ]]; then
  echo "$PWD/state exists. To start again, run 'docker compose down --volumes' and delete it." >&2
  exit 2
fi

random_hex() { od -An -N32 -tx1 /dev/urandom | tr -d ' \n'; }
san=spiffe://example.com/latte
umask 077
draft="$(mktemp -d state.XXXXXX)"
trap 'rm -rf "$draft"' EXIT

(
  cd "$draft"
  latte-pkg cert ca --dir ca
  for manager in root eng; do
    latte-pkg cert server "$san/$manager" --host "$manager" --ca ca --dir "$manager"
    cp "../$manager.yaml" "$manager/config.yaml"
    cp ../policy.yaml "$manager"
    random_hex >"$manager/sealing.key"
  done
  root=(--config root/config.yaml)
  latte-pkg init "${root[@]}" --name example.com --address root:7443 --san "$san/root"
  latte-pkg department set eng "${root[@]}" --address eng:7443 --san "$san/eng" \
    --domain example.com -o eng/realm.pem
  latte-pkg department grant eng "${root[@]}" --certificate eng/cert.pem
  latte-pkg cert operator "$san/operator" --ca ca --realm eng/realm.pem --dir operator
  latte-pkg cert user alice@example.com --ca ca --realm eng/realm.pem --dir alice
)

cat >.env <<END
LATTE_USER=$(id -u):$(id -g)
DATABASE_PASSWORD=$(random_hex)
GRAFANA_PASSWORD=$(random_hex)
END
mv "$draft" state
echo "Now run 'docker compose up'."
