//! The back end on the reference kernels and on the programs that LLVM gets wrong.

mod programs;
