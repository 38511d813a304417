//! The compilers under test and the verdicts on them.
//!
//! Internal to wavecheck: this API may change in any release.
