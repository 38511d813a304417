//! LLVM IR text, its validation and its analyses.
//!
//! Internal to wavecheck: this API may change in any release.
