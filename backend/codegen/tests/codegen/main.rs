//! The back end as a whole: its output is run, verified, assembled and compared with LLVM's.

mod asm;
mod calls;
mod contracts;
mod control_flow;
mod dispatch;
mod errata;
mod finish;
mod gemm;
mod generated;
mod memory;
mod operations;
mod pinned;
mod pins;
mod support;
