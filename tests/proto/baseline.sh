#!/usr/bin/env bash
# Usage: baseline.sh check|renew FOLDER BASELINE
# Fails if the .proto files of FOLDER break BASELINE. Otherwise `renew` makes them the baseline.
set -euo pipefail
cd "${BUILD_WORKSPACE_DIRECTORY:-.}"
action=$1 folder=$2 baseline=$3
BUF_CACHE_DIR="$(mktemp -d)"
export BUF_CACHE_DIR
trap 'rm -rf "$BUF_CACHE_DIR"' EXIT

# The strictest rules: besides the wire, names matter to generated code and to the YAML files.
rules='{"version": "v1", "breaking": {"use": ["FILE"]}}'
if [[ "$action" == check || -e "$baseline" ]]; then
  buf breaking "$folder" --against "$baseline" --config "$rules"
fi
if [[ "$action" == renew ]]; then
  buf build "$folder" --exclude-source-info --output "$baseline"
fi
