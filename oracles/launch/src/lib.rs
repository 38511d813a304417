//! Kernel launches, their inputs and their results.
//!
//! Internal to wavecheck: this API may change in any release.
