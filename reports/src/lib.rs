//! Stored findings.
//!
//! Internal to wavecheck: this API may change in any release.
