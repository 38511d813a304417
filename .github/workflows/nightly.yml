# Runs every cargo-fuzz target, and a campaign on the toolchain's LLVM.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  cargo-fuzz:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        target:
          - embedded
          - asm
          - pins
          - cfg
          - matrix
          - pressure
          - calls
          - arith
          - llvm
          - planted
          - compile_text
          - parallel_copy
          - parse_ir
          - parse_constraints
          - parse_assembly
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install nightly --profile minimal
      - run: cargo install --locked cargo-fuzz
      # A cache is never overwritten, so each night saves its own and starts from the newest.
      - uses: actions/cache/restore@v4
        with:
          path: fuzz/corpus/${{ matrix.target }}
          key: corpus-${{ matrix.target }}-${{ github.run_id }}
          restore-keys: corpus-${{ matrix.target }}-
      - run: scripts/cargo-fuzz.sh "$TARGET" -max_total_time=3600
      - run: scripts/cargo-fuzz.sh --minimize "$TARGET"
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: fuzz/corpus/${{ matrix.target }}
          key: corpus-${{ matrix.target }}-${{ github.run_id }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: findings-${{ matrix.target }}
          path: |
            fuzz/artifacts
            wavecheck-out
          if-no-files-found: ignore

  campaign:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # `llvm` is the toolchain's own library, and the list of known faults is for LLVM 22.
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup override set 1.95.0
      - run: cargo run --locked --release -- fuzz --time 1h --known reports/llvm/known.txt
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: findings-campaign
          path: wavecheck-out
