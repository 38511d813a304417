//! PAL metadata, which tells the driver how to launch each shader stage.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use wavecheck_ir::{CallingConv, Function};
use wavecheck_isa::{Features, Machine, Wave};

use super::contract::Launch;
use super::descriptor::FloatMode;
use super::input::Entry;

const SPI_PS_INPUT_ENA: u32 = 0xa1b3;
const SPI_PS_INPUT_ADDR: u32 = 0xa1b4;

/// A hardware stage: its name, the number of its `PGM_RSRC1` register, which `PGM_RSRC2` follows, and the
/// register and bit that select wave32.
struct Stage(&'static str, u32, Option<(u32, u32)>);

fn stage(convention: CallingConv) -> Stage {
    match convention {
        CallingConv::AmdgpuPs => Stage("ps", 0x2c0a, Some((0xa1b6, 15))),
        CallingConv::AmdgpuVs => Stage("vs", 0x2c4a, Some((0xa2d5, 23))),
        CallingConv::AmdgpuGs => Stage("gs", 0x2c8a, Some((0xa2d5, 22))),
        CallingConv::AmdgpuEs => Stage("es", 0x2cca, None),
        CallingConv::AmdgpuHs => Stage("hs", 0x2d0a, Some((0xa2d5, 21))),
        CallingConv::AmdgpuLs => Stage("ls", 0x2d4a, None),
        _ => Stage("cs", 0x2e12, Some((0x2e00, 15))),
    }
}

/// One pipeline. Of several entry points for one stage, it describes the last.
#[derive(Default)]
pub struct Pipeline {
    stages: BTreeMap<&'static str, String>,
    registers: BTreeMap<u32, u32>,
}

impl Pipeline {
    pub fn add(
        &mut self,
        function: &Function,
        machine: Machine,
        entry: &Entry,
        launch: &Launch,
    ) -> fmt::Result {
        let Stage(name, rsrc1, wave32) = stage(function.calling_conv);
        let usage = &launch.usage;
        let (sgprs, vgprs) = (usage.total_sgprs(machine).max(1), usage.total_vgprs(machine).max(1));
        let mut text = String::new();
        if machine.target.has_agprs() {
            writeln!(text, "        .agpr_count:     {:#x}", usage.agprs)?;
        }
        writeln!(text, "        .entry_point:    _amdgpu_{name}_main")?;
        writeln!(text, "        .entry_point_symbol: '{}'", function.name.replace('\'', "''"))?;
        writeln!(text, "        .lds_size:       {:#x}", entry.lds_bytes)?;
        writeln!(text, "        .scratch_memory_size: {:#x}", usage.stack_bytes.next_multiple_of(16))?;
        writeln!(text, "        .sgpr_count:     {sgprs:#x}\n        .vgpr_count:     {vgprs:#x}")?;
        self.stages.insert(name, text);
        self.registers.insert(rsrc1, program_resources(function, machine, sgprs, vgprs));
        self.registers.insert(rsrc1 + 1, usage.has_stack().into());
        if let Some((register, bit)) = wave32.filter(|_| machine.wave == Wave::W32) {
            *self.registers.entry(register).or_default() |= 1 << bit;
        }
        if function.calling_conv == CallingConv::AmdgpuPs {
            self.registers.extend([
                (SPI_PS_INPUT_ENA, entry.ps_input_enable),
                (SPI_PS_INPUT_ADDR, entry.ps_input_addr),
            ]);
        }
        Ok(())
    }

    pub fn write(&self, out: &mut String) -> fmt::Result {
        if self.stages.is_empty() {
            return Ok(());
        }
        writeln!(out, "\t.amdgpu_pal_metadata\n---\namdpal.pipelines:\n  - .hardware_stages:")?;
        self.stages.iter().try_for_each(|(name, text)| write!(out, "      .{name}:\n{text}"))?;
        writeln!(out, "    .registers:")?;
        self.registers
            .iter()
            .try_for_each(|(register, value)| writeln!(out, "      {register:#x}: {value:#x}"))?;
        writeln!(out, "...\n\t.end_amdgpu_pal_metadata")
    }
}

/// The value of `PGM_RSRC1`: register counts in granules, and the floating-point mode.
fn program_resources(function: &Function, machine: Machine, sgprs: u32, vgprs: u32) -> u32 {
    // A third larger register file does not change the unit of this field.
    let granule = if machine.vgpr_granule().is_multiple_of(3) {
        machine.vgpr_granule() / 3
    } else {
        machine.vgpr_granule()
    };
    let sgpr_granules = if machine.has(Features::SGPR_POOL) { sgprs.div_ceil(8) - 1 } else { 0 };
    let mode = FloatMode::of(function);
    let has_modes = machine.has(Features::IEEE_MODE);
    (vgprs.div_ceil(granule) - 1)
        | sgpr_granules << 6
        | mode.denormals_32 << 16
        | mode.denormals_16_64 << 18
        | u32::from(has_modes && mode.dx10_clamp) << 21
        | u32::from(has_modes && mode.ieee) << 23
}
