//! The `.amdgpu_metadata` and `.amdgpu_pal_metadata` documents.

use std::fmt;

use serde::Deserialize;

use crate::Target;

/// A kernel's entry in `amdhsa.kernels`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct KernelMetadata {
    #[serde(rename = ".name")]
    pub name: String,
    /// The explicit arguments, then the hidden ones.
    #[serde(rename = ".args")]
    pub args: Vec<KernelArg>,
    #[serde(rename = ".kernarg_segment_size")]
    pub kernarg_segment_size: u32,
    #[serde(rename = ".kernarg_segment_align")]
    pub kernarg_segment_align: u32,
    #[serde(rename = ".group_segment_fixed_size")]
    pub group_segment_fixed_size: u32,
    #[serde(rename = ".private_segment_fixed_size")]
    pub private_segment_fixed_size: u32,
    #[serde(rename = ".uses_dynamic_stack")]
    pub uses_dynamic_stack: bool,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub max_flat_workgroup_size: u32,
    #[serde(rename = ".reqd_workgroup_size")]
    pub reqd_workgroup_size: Option<[u32; 3]>,
    #[serde(rename = ".wavefront_size")]
    pub wavefront_size: u32,
    #[serde(rename = ".sgpr_count")]
    pub sgpr_count: u32,
    #[serde(rename = ".vgpr_count")]
    pub vgpr_count: u32,
    #[serde(rename = ".agpr_count")]
    pub agpr_count: u32,
    #[serde(rename = ".sgpr_spill_count")]
    pub sgpr_spill_count: u32,
    #[serde(rename = ".vgpr_spill_count")]
    pub vgpr_spill_count: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct KernelArg {
    #[serde(rename = ".name")]
    pub name: Option<String>,
    #[serde(rename = ".offset")]
    pub offset: u32,
    #[serde(rename = ".size")]
    pub size: u32,
    /// `by_value`, `global_buffer`, `dynamic_shared_pointer`, `hidden_block_count_x` and so on.
    #[serde(rename = ".value_kind")]
    pub value_kind: String,
    /// For a pointer: `global`, `constant`, `local`, `generic` and so on.
    #[serde(rename = ".address_space")]
    pub address_space: Option<String>,
}

/// The register counts that PAL metadata gives one hardware stage.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct PalStage {
    /// `cs`, `ps` and so on.
    #[serde(skip)]
    pub stage: String,
    /// The function's symbol, if the metadata names it.
    #[serde(rename = ".entry_point_symbol")]
    pub entry_point: Option<String>,
    #[serde(rename = ".sgpr_count")]
    pub sgpr_count: u32,
    #[serde(rename = ".vgpr_count")]
    pub vgpr_count: u32,
    #[serde(rename = ".agpr_count")]
    pub agpr_count: u32,
}

impl KernelArg {
    pub fn is_hidden(&self) -> bool {
        self.value_kind.starts_with("hidden_")
    }
}

impl KernelMetadata {
    /// The lines from `.amdgpu_metadata` to `.end_amdgpu_metadata`, for code object version 5 or 6.
    pub fn display_all(kernels: &[KernelMetadata], target: Target) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            writeln!(
                f,
                "\t.amdgpu_metadata\n---\namdhsa.kernels:{}",
                if kernels.is_empty() { " []" } else { "" }
            )?;
            kernels.iter().try_for_each(|kernel| kernel.write(f, target))?;
            writeln!(f, "amdhsa.target: amdgcn-amd-amdhsa--{target}\namdhsa.version:\n  - 1\n  - 2\n...")?;
            writeln!(f, "\t.end_amdgpu_metadata")
        })
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, target: Target) -> fmt::Result {
        writeln!(f, "  - .name: {}\n    .symbol: {}", quoted(&self.name, ""), quoted(&self.name, ".kd"))?;
        writeln!(f, "    .args:{}", if self.args.is_empty() { " []" } else { "" })?;
        for arg in &self.args {
            writeln!(f, "      - .offset: {}\n        .size: {}", arg.offset, arg.size)?;
            writeln!(f, "        .value_kind: {}", arg.value_kind)?;
            if let Some(name) = &arg.name {
                writeln!(f, "        .name: {}", quoted(name, ""))?;
            }
            if let Some(space) = &arg.address_space {
                writeln!(f, "        .address_space: {space}")?;
            }
        }
        let counts = [
            ("kernarg_segment_size", self.kernarg_segment_size),
            ("kernarg_segment_align", self.kernarg_segment_align),
            ("group_segment_fixed_size", self.group_segment_fixed_size),
            ("private_segment_fixed_size", self.private_segment_fixed_size),
            ("max_flat_workgroup_size", self.max_flat_workgroup_size),
            ("wavefront_size", self.wavefront_size),
            ("sgpr_count", self.sgpr_count),
            ("vgpr_count", self.vgpr_count),
            ("sgpr_spill_count", self.sgpr_spill_count),
            ("vgpr_spill_count", self.vgpr_spill_count),
        ];
        for (key, value) in
            counts.into_iter().chain(target.has_agprs().then_some(("agpr_count", self.agpr_count)))
        {
            writeln!(f, "    .{key}: {value}")?;
        }
        if let Some(size) = self.reqd_workgroup_size {
            writeln!(f, "    .reqd_workgroup_size: {size:?}")?;
        }
        writeln!(f, "    .uses_dynamic_stack: {}", self.uses_dynamic_stack)
    }
}

/// A YAML string. The assembler reads `'1'` or `'y'` as a number or a boolean unless it is tagged.
fn quoted(text: &str, suffix: &str) -> String {
    format!("!str '{}{suffix}'", text.replace('\'', "''"))
}
