//! The emulator that runs AMDGPU assembly.
//!
//! Internal to wavecheck: this API may change in any release.
