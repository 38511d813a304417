//! What Triton says of a kernel in the JSON file beside its IR and its code.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use wavecheck_case::Overrides;
use wavecheck_launch::Dimensions;

use crate::input::Input;

/// The files of a kernel in Triton's cache, which share their stem.
pub const IR: &str = "llir";
pub const ASSEMBLY: &str = "amdgcn";
pub const OBJECT: &str = "hsaco";
pub const METADATA: &str = "json";

/// The operations that Triton lets LLVM fuse.
const FUSED: [&str; 3] = [" = fadd ", " = fsub ", " = fmul "];

#[derive(Deserialize)]
pub struct Metadata {
    target: GpuTarget,
    num_warps: u32,
    /// The workgroups in a cluster.
    #[serde(default)]
    num_ctas: u32,
    /// The bytes of LDS that each launch asks for.
    shared: u32,
    #[serde(default)]
    enable_fp_fusion: bool,
}

#[derive(Deserialize)]
struct GpuTarget {
    arch: String,
    warp_size: u32,
}

impl Metadata {
    /// The metadata of the kernel that a file belongs to, if that is one of Triton's.
    pub fn beside(path: &Path) -> Result<Option<Self>> {
        let json = path.with_extension(METADATA);
        if !path.extension().is_some_and(|it| [IR, ASSEMBLY, OBJECT].iter().any(|own| it == *own))
            || !json.is_file()
        {
            return Ok(None);
        }
        let file = Input::read(&json)?;
        // Anything may have made a code object, and left some other JSON beside it.
        let is_tritons = path.with_extension(IR).is_file() || file.text.contains("\"num_warps\"");
        let read = || serde_json::from_str(&file.text).with_context(|| format!("cannot read {}", file.name));
        is_tritons.then(read).transpose()
    }

    /// Fills in what the user has not said of the target and the launch.
    pub fn complete(&self, overrides: &mut Overrides) {
        let block = [self.num_warps.saturating_mul(self.target.warp_size), 1, 1];
        let arch = self.target.arch.trim_end_matches("-strict");
        overrides.assembly_target = overrides.assembly_target.or(arch.parse().ok());
        overrides.lds = Some(self.shared);
        match &mut overrides.launch_file {
            Some(file) => {
                file.spec.block.get_or_insert(Dimensions(block));
                file.spec.lds.get_or_insert(self.shared);
            }
            None => _ = overrides.block.get_or_insert(block),
        }
    }

    pub fn cluster(&self) -> Option<[u32; 3]> {
        (2..=16).contains(&self.num_ctas).then_some([self.num_ctas, 1, 1])
    }

    /// The IR as Triton's back end gets it. With `enable_fp_fusion` any multiply may fuse with an add, which the
    /// saved IR does not say. Each line stays where it was.
    pub fn as_compiled(&self, ir: String) -> String {
        let allow = |ir: String, operation: &&str| ir.replace(operation, &format!("{operation}contract "));
        if self.enable_fp_fusion { FUSED.iter().fold(ir, allow) } else { ir }
    }
}
