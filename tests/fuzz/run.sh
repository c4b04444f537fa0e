#!/usr/bin/env bash
# Usage: run.sh FUZZER TARGET [LIBFUZZER-FLAG...]
set -euo pipefail
export LATTE_FUZZ="$2"
corpus="$TEST_TMPDIR/corpus" log="$TEST_TMPDIR/log"
mkdir "$corpus"
status=0
"$1" "$corpus" -timeout=60 -print_final_stats=1 \
  -artifact_prefix="${TEST_UNDECLARED_OUTPUTS_DIR:-$TEST_TMPDIR}/" "${@:3}" >"$log" 2>&1 || status=$?
tail -n 80 "$log"
if [[ "$LATTE_FUZZ" == planted ]]; then
  grep -q 'AddressSanitizer: heap-buffer-overflow' "$log"
else
  exit "$status"
fi
