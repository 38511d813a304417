//! Tests of the emulator through its public interface.

mod compiled;
mod explain;
mod fixture;
mod instructions;
mod kernels;
mod properties;
mod sample;
mod support;
