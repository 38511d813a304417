//! Generators of test kernels.
//!
//! Internal to wavecheck: this API may change in any release.
