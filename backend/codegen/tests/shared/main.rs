//! The back end on the reference kernels and on the programs that LLVM gets wrong.

mod pin_series;
#[path = "../codegen/pinned.rs"]
#[expect(dead_code, reason = "the other test target uses the rest")]
mod pinned;
mod programs;
#[path = "../codegen/support.rs"]
#[expect(dead_code, reason = "the other test target uses the rest")]
mod support;
