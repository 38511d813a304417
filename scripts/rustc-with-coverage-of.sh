#!/bin/sh
# A RUSTC_WRAPPER for cargo fuzz, which asks for coverage and assertions in every crate. This leaves them only in those
# that WAVECHECK_COVERED_CRATES names, as in `emulator+verifier`.
set -eu
case "+$WAVECHECK_COVERED_CRATES+" in
  *"+$(printf %s "${CARGO_CRATE_NAME:-none}" | sed 's/^wavecheck_//')+"*) exec "$@" ;;
esac
for argument; do
  shift
  case $argument in
    -Cpasses=sancov-module | -Cllvm-args=-sanitizer-coverage-* | -Cdebug-assertions | -Clink-dead-code) ;;
    *) set -- "$@" "$argument" ;;
  esac
done
exec "$@"
