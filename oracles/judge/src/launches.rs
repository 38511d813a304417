//! The launches on which a program is judged: its launch file's, or else seeded default ones.

use wavecheck_ir::{AddrSpace, FloatKind, Function, Global, Module, Param, Type};
use wavecheck_isa::{Kernel, KernelArg};
use wavecheck_launch::{Arg, InputSet, Launch, Parameter};

use crate::header::Header;
use crate::subject::Subject;

const DEFAULT_BLOCK: u32 = 64;
/// In bytes, for a module that declares an LDS array of no fixed size.
const DEFAULT_DYNAMIC_LDS: u32 = 16 << 10;
/// In bytes. The rest of a wider one keeps its small numbers.
const WIDEST_ARGUMENT: usize = 128;
const LAUNCH_FILE: &str = "the launch file";

/// A launch, and words for where its inputs came from.
#[derive(Clone, Debug)]
pub struct Trial {
    pub launch: Launch,
    pub inputs: &'static str,
}

impl Subject {
    /// The launches of every kernel in `module`. The error is a launch that does not suit it.
    pub fn trials(&self, module: &Module) -> Result<Vec<Trial>, String> {
        let kernels: Vec<&Function> = module.kernels().map(|(_, kernel)| kernel).collect();
        let Some(file) = &self.launch_file else {
            let trials: Vec<_> =
                kernels.iter().flat_map(|kernel| default_trials(module, kernel, &self.header)).collect();
            trials
                .iter()
                .try_for_each(|trial| trial.launch.check_limits())
                .map_err(|error| error.to_string())?;
            return Ok(trials);
        };
        let names: Vec<&str> = kernels.iter().map(|kernel| kernel.name.as_str()).collect();
        let kernel = kernels[choose_kernel(&file.launch.kernel, &names)?];
        let launch = Launch { kernel: kernel.name.clone(), ..file.launch.clone() };
        let sizes: Vec<usize> = kernel.params.iter().map(|param| size(module, param)).collect();
        launch.argument_bytes(&sizes).map_err(|error| error.to_string())?;
        let (least, most) = block_size_range(kernel);
        if !(least..=most).contains(&launch.block_size()) {
            return Err(format!(
                "the kernel takes workgroups of {least} to {most}, not {}",
                launch.block_size()
            ));
        }
        Ok(vec![Trial { launch, inputs: LAUNCH_FILE }])
    }
}

/// The launches of every kernel in a file of assembly, as its metadata describes them.
pub fn assembly_trials(
    module: &wavecheck_isa::Module,
    launch: Option<&Launch>,
) -> Result<Vec<Trial>, String> {
    if let Some(launch) = launch {
        let names: Vec<&str> = module.kernels.iter().map(|kernel| kernel.name.as_str()).collect();
        let kernel = names[choose_kernel(&launch.kernel, &names)?].to_owned();
        return Ok(vec![Trial { launch: Launch { kernel, ..launch.clone() }, inputs: LAUNCH_FILE }]);
    }
    let trials = |kernel: &Kernel| {
        let missing = || format!("`{}` has no metadata that lists its arguments: give --launch", kernel.name);
        let metadata = kernel.metadata.as_ref().ok_or_else(missing)?;
        let parameter = |arg: &KernelArg| match (arg.value_kind.as_str(), arg.size as usize) {
            ("global_buffer", _) => Parameter::Buffer,
            ("by_value", size @ ..=8) => Parameter::Integers { size, count: 1, total: size },
            (_, size) => Parameter::Other(size),
        };
        let parameters: Vec<_> = metadata.args.iter().filter(|arg| !arg.is_hidden()).map(parameter).collect();
        let block =
            metadata.reqd_workgroup_size.unwrap_or(default_block(1, metadata.max_flat_workgroup_size));
        Ok(seeded_trials(&kernel.name, block, &parameters, &Header::default()))
    };
    module.kernels.iter().map(trials).collect::<Result<Vec<_>, String>>().map(|trials| trials.concat())
}

/// The position among `names` of the kernel that a launch file means. It may leave out the only one.
fn choose_kernel(wanted: &str, names: &[&str]) -> Result<usize, String> {
    match (names.iter().position(|name| *name == wanted), names) {
        (Some(position), _) => Ok(position),
        (None, [_]) if wanted.is_empty() => Ok(0),
        (None, []) => Err("the program has no kernel to launch".into()),
        (None, _) if wanted.is_empty() => Err(format!("the launch must name a kernel: {}", names.join(", "))),
        (None, _) => Err(format!("there is no kernel `{wanted}`; the kernels are: {}", names.join(", "))),
    }
}

/// One launch for each of a header's input sets.
fn seeded_trials(kernel: &str, block: [u32; 3], parameters: &[Parameter], header: &Header) -> Vec<Trial> {
    let trial = |index| {
        let set = InputSet { seed: header.seed, index };
        let (grid, block) = (header.grid.unwrap_or([1; 3]), header.block.unwrap_or(block));
        let mut args = set.arguments(parameters);
        if header.any_arguments {
            widen_integers(&mut args, parameters);
        }
        let launch = Launch { kernel: kernel.into(), grid, block, lds: 0, args };
        Trial { launch, inputs: set.description() }
    };
    header.input_sets().into_iter().map(trial).collect()
}

/// Gives integer arguments bytes from the end of the first buffer, which are in the style of its set.
fn widen_integers(args: &mut [Arg], parameters: &[Parameter]) {
    let Some((Arg::Buffer(source), others)) = args.split_first_mut() else { return };
    let integers =
        others.iter_mut().zip(&parameters[1..]).filter(|(_, it)| matches!(it, Parameter::Integers { .. }));
    for ((arg, _), bytes) in integers.zip(source.rchunks(WIDEST_ARGUMENT)) {
        if let Arg::Value(value) = arg {
            value.iter_mut().zip(bytes).for_each(|(old, new)| *old = *new);
        }
    }
}

/// One workgroup of the default size, or the nearest that a kernel allows.
fn default_block(least: u32, most: u32) -> [u32; 3] {
    [DEFAULT_BLOCK.max(least).min(most).max(1), 1, 1]
}

fn default_trials(module: &Module, kernel: &Function, header: &Header) -> Vec<Trial> {
    let (least, most) = block_size_range(kernel);
    let block = required_block(module, kernel).unwrap_or(default_block(least, most));
    let parameters: Vec<_> = kernel.params.iter().map(|param| parameter(module, param)).collect();
    let mut trials = seeded_trials(&kernel.name, block, &parameters, header);
    let is_dynamic =
        |global: &Global| global.addr_space == AddrSpace::LOCAL && module.types.alloc_size(global.ty) == 0;
    // Default LDS pointers are null, and would overlap whatever else is there.
    let takes_lds =
        kernel.params.iter().any(|param| module.types.addr_space(param.ty) == Some(AddrSpace::LOCAL));
    if module.globals.values().any(is_dynamic) && !takes_lds {
        trials.iter_mut().for_each(|trial| trial.launch.lds = DEFAULT_DYNAMIC_LDS);
    }
    trials
}

fn block_size_range(kernel: &Function) -> (u32, u32) {
    match kernel.attrs.int_pair("amdgpu-flat-work-group-size") {
        Some((least, Some(most))) if least <= most && most <= 1024 => (least, most),
        _ => (1, 1024),
    }
}

fn required_block(module: &Module, kernel: &Function) -> Option<[u32; 3]> {
    let sizes = module.attached(&kernel.metadata, "reqd_work_group_size")?.iter();
    let sizes: Option<Vec<u32>> =
        sizes.map(|size| module.as_uint(size.as_const()?)?.try_into().ok()).collect();
    sizes?.try_into().ok()
}

fn size(module: &Module, param: &Param) -> usize {
    module.types.alloc_size(param.attrs.ty("byref").unwrap_or(param.ty)) as usize
}

fn parameter(module: &Module, param: &Param) -> Parameter {
    let total = size(module, param);
    let element = module.types.scalar(param.ty);
    let (size, count) = (module.types.store_size(element) as usize, module.types.vector_len(param.ty));
    let floats =
        |fraction_bits| Parameter::Floats { size, fraction_bits, count: count.unwrap_or(1) as usize, total };
    match module[element] {
        _ if param.attrs.has("byref") => Parameter::Other(total),
        Type::Ptr(AddrSpace::FLAT | AddrSpace::GLOBAL | AddrSpace::CONSTANT) if count.is_none() => {
            Parameter::Buffer
        }
        Type::Int(8..) => Parameter::Integers { size, count: count.unwrap_or(1) as usize, total },
        Type::Float(FloatKind::Half) => floats(10),
        Type::Float(FloatKind::BFloat) => floats(7),
        Type::Float(FloatKind::Float) => floats(23),
        Type::Float(FloatKind::Double) => floats(52),
        _ => Parameter::Other(total),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integer_arguments_are_small_unless_the_header_lets_them_be_any() {
        let parameters = [Parameter::Buffer, Parameter::Integers { size: 4, count: 1, total: 4 }];
        for any_arguments in [false, true] {
            let trials =
                seeded_trials("k", [1; 3], &parameters, &Header { any_arguments, ..Header::default() });
            let is_large =
                |trial: &Trial| matches!(&trial.launch.args[1], Arg::Value(bytes) if bytes[3] != 0);
            assert_eq!(trials.iter().any(is_large), any_arguments);
        }
    }
}
