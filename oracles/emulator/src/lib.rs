//! The emulator that runs AMDGPU assembly.
//!
//! Internal to wavecheck: this API may change in any release.
#![allow(dead_code)]

mod alu;
mod float;
mod matrix;
mod mode;
mod simd;
mod vreg;
mod word;
