//! AMDGPU targets, opcodes and assembly text.
//!
//! Internal to wavecheck: this API may change in any release.
