#!/bin/sh
# Usage: scripts/cargo-fuzz.sh [--minimize] TARGET [LIBFUZZER OPTION]...
#
# Runs a cargo-fuzz target from its curated seeds, with coverage from only the code that it tests. libFuzzer writes
# only into its first corpus folder, so that is a scratch one. --minimize cuts that folder down instead.
set -eu
cd "$(dirname "$0")/.."
command=run
if [ "$1" = --minimize ]; then
  command=cmin
  shift
fi
target=$1
shift

seeds=corpus/seeds/cases
crates=codegen
case $target in
  compile_text) seeds=corpus/seeds/ir ;;
  parse_ir) seeds=corpus/seeds/ir crates=ir ;;
  parse_constraints) seeds=corpus/seeds/constraints crates=ir ;;
  parse_assembly) seeds=corpus/seeds/assembly crates=isa ;;
  planted) crates=emulator+verifier ;;
  # LLVM runs in other processes, so this one is steered only towards unusual cases.
  llvm) crates=generate ;;
esac

# Matrix products are the only `unsafe` code that runs in the fuzzer's process. A sanitizer needs nightly Rust.
cargo=cargo sanitizer=none
if [ "$target" = matrix ]; then
  cargo="cargo +nightly" sanitizer=address
fi

export RUSTC_WRAPPER="$PWD/scripts/rustc-with-coverage-of.sh" WAVECHECK_COVERED_CRATES="$crates"
# Cargo cannot tell that the wrapper changes its flags, so each set of crates has a build folder of its own. The
# mutators that matter work on whole statements, and have no use for the operands of comparisons.
build="--sanitizer $sanitizer --target-dir target/fuzz-$crates-$sanitizer --codegen-units 16"
if [ $seeds = corpus/seeds/cases ]; then
  build="$build --no-trace-compares"
fi
mkdir -p "fuzz/corpus/$target"
if [ $command = cmin ]; then
  exec $cargo fuzz cmin $build "$target" -- "$@"
fi
exec $cargo fuzz run $build "$target" "fuzz/corpus/$target" $seeds -- -len_control=0 "$@"
