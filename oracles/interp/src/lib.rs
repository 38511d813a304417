//! The reference interpreter of LLVM IR.
//!
//! Internal to wavecheck: this API may change in any release.
