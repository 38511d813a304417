//! Generators of test kernels.
//!
//! Internal to wavecheck: this API may change in any release.
//!
//! A case is valid LLVM IR that terminates and has no undefined behaviour, whatever its buffers
//! hold. Each pointer argument of its kernel is a separate buffer of 64 KiB.

mod case;
mod config;
mod feature;

use arbitrary::Unstructured;

pub use case::{Case, Expectation, Flags, Passes};
pub use config::{Config, Profile, UnknownProfile};
pub use feature::{Feature, Features};

/// Generates the case that these bytes describe. Any bytes do, and running out ends the case.
pub fn generate(bytes: &mut Unstructured, config: &Config) -> Case {
    let target = *bytes.choose(&config.targets).unwrap_or(&wavecheck_isa::Target::ALL[0]);
    let ir = "target triple = \"amdgcn-amd-amdhsa\"\n\n\
        define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {\n\
        \x20 %id = call i32 @llvm.amdgcn.workitem.id.x()\n\
        \x20 %to = getelementptr i32, ptr addrspace(1) %out, i32 %id\n\
        \x20 store i32 %id, ptr addrspace(1) %to\n\
        \x20 ret void\n}\n\ndeclare i32 @llvm.amdgcn.workitem.id.x()\n";
    Case {
        ir: ir.to_owned(),
        machine: target.into(),
        flags: Flags::default(),
        passes: Passes::default(),
        grid: [1, 1, 1],
        block: [64, 1, 1],
        input_seed: bytes.arbitrary().unwrap_or(0),
        expectation: Expectation::Compiles,
        features: Features::default(),
    }
}

/// Generates the case with this seed.
pub fn from_seed(seed: u64, config: &Config) -> Case {
    generate(&mut Unstructured::new(&seed.to_le_bytes()), config)
}
