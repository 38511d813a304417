//! Holds each entry point to what its attributes promise: that it launches, and at what occupancy.

use cranelift_entity::SecondaryMap;
use wavecheck_ir::{FuncId, Function, Module};
use wavecheck_isa::budget::{CURRENT_LLVM, vector_registers_for};
use wavecheck_isa::{Generation, Machine, Resources, occupancy};

use super::Emitted;
use super::code::Code;
use super::usage::Usage;
use crate::passes::{Budgets, request};
use crate::{Error, ErrorKind};

/// What a function asks of the hardware, once it is known to be possible.
pub struct Launch {
    pub usage: Usage,
    pub max_workgroup_size: u32,
    pub required_workgroup_size: Option<[u32; 3]>,
    /// Waves for each SIMD.
    pub occupancy: u32,
}

pub fn launch(
    module: &Module,
    code: &Code,
    usages: &SecondaryMap<FuncId, Usage>,
    budgets: &Budgets,
    notes: &mut Emitted,
) -> Result<Launch, Error> {
    let (function, machine, usage) = (&module[code.id], code.machine, usages[code.id]);
    let required_workgroup_size = required_workgroup_size(module, function);
    let declared = request(function).workgroup_sizes(machine).1;
    let workgroup_size =
        required_workgroup_size.map_or(declared, |sizes| sizes.into_iter().fold(1, u32::saturating_mul));
    let Usage { vgprs, agprs, .. } = usage;
    let registers =
        Resources { sgprs: usage.total_sgprs(machine), vgprs, agprs, lds_bytes: 0, workgroup_size: 1 };
    let occupancy = occupancy(machine, &registers);
    let mut launch = Launch { usage, max_workgroup_size: workgroup_size, required_workgroup_size, occupancy };
    let Some(entry) = &code.entry else { return Ok(launch) };
    check_memory(machine, entry.lds_bytes, usage.stack_bytes)?;
    let largest = (occupancy * 4 * machine.lanes()).min(workgroup_size);
    let counts = format!("{vgprs} VGPRs and {agprs} AGPRs");
    if largest < workgroup_size {
        if largest == 0 || budgets.has_launch_attribute(code.id) {
            return Err(does_not_fit(format!(
                "with {counts}, a workgroup of {workgroup_size} threads cannot launch"
            )));
        }
        launch.max_workgroup_size = largest;
        let name = &function.name;
        notes
            .remarks
            .push(format!("`{name}` uses {counts}, so its maximum workgroup size falls to {largest}"));
    }
    if let Some(wanted) = wanted_occupancy(function, machine).filter(|&wanted| occupancy < wanted) {
        let budget = vector_registers_for(machine, wanted);
        if usage.most_in_one_function <= budget && usage.total_vgprs(machine) > budget {
            return Err(does_not_fit(format!(
                "its call graph needs {counts}, which is over its budget of {budget}"
            )));
        }
        notes.warnings.push(format!(
            "failed to meet occupancy target given by 'amdgpu-waves-per-eu' in '{}': \
             desired occupancy was {wanted}, final occupancy is {occupancy}",
            function.name
        ));
    }
    Ok(launch)
}

fn does_not_fit(message: String) -> Error {
    Error::new(ErrorKind::DoesNotFit, message)
}

/// The least occupancy that an attribute asks for, unless it is at odds with the workgroup size.
fn wanted_occupancy(function: &Function, machine: Machine) -> Option<u32> {
    let request = request(function);
    request.waves_per_eu.map(|(min, _)| min).filter(|&min| min == request.waves(machine, CURRENT_LLVM).0)
}

fn required_workgroup_size(module: &Module, function: &Function) -> Option<[u32; 3]> {
    let [x, y, z] = module.attached(&function.metadata, "reqd_work_group_size")? else { return None };
    let size = |node: &wavecheck_ir::Metadata| u32::try_from(module.as_uint(node.as_const()?)?).ok();
    Some([size(x)?, size(y)?, size(z)?])
}

fn check_memory(machine: Machine, lds_bytes: u32, stack_bytes: u32) -> Result<(), Error> {
    // The width of the field that gives a wave's scratch size, and the field's unit in bytes.
    let (bits, unit) = match machine.target.generation() {
        Generation::Gfx9 | Generation::Gfx10 => (13, 1024),
        Generation::Gfx11 => (15, 256),
        Generation::Gfx12 => (18, 256),
    };
    let stack_limit = ((1 << bits) - 1) * unit / machine.lanes();
    let sizes = [("LDS", lds_bytes, machine.facts().lds_bytes), ("stack", stack_bytes, stack_limit)];
    match sizes.into_iter().find(|&(_, bytes, limit)| bytes > limit) {
        Some((what, bytes, limit)) => {
            Err(does_not_fit(format!("{bytes} bytes of {what} exceed the limit of {limit}")))
        }
        None => Ok(()),
    }
}
