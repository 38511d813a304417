#!/bin/sh
# Usage: scripts/cargo-fuzz.sh TARGET [LIBFUZZER OPTION]...
#
# Runs a cargo-fuzz target from its curated seeds. libFuzzer writes only into its first corpus
# folder, so that is a scratch one.
set -eu
cd "$(dirname "$0")/.."
target=$1
shift
case $target in
  parse_ir | compile_text) seeds=corpus/seeds/ir ;;
  parse_assembly) seeds=corpus/seeds/assembly ;;
  parse_constraints) seeds=corpus/seeds/constraints ;;
  *) seeds=corpus/seeds/cases ;;
esac
mkdir -p "fuzz/corpus/$target"
exec cargo +nightly fuzz run "$target" "fuzz/corpus/$target" "$seeds" -- -len_control=0 "$@"
