//! The embedded AMDGPU back end.
//!
//! Internal to wavecheck: this API may change in any release.
