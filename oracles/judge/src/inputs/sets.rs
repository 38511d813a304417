//! The numbered input sets of a case's header. What they give must not change, since stored reproducers
//! name them.

use wavecheck_case::Header;
use wavecheck_ir::{AddrSpace, Function, Global, Module};
use wavecheck_launch::{Arg, InputSet, Launch, Parameter};

use super::shape::{Bounds, DEFAULT_BLOCK};
use super::signature::set_parameter;

/// In bytes, for a module that declares an LDS array of no fixed size.
const DYNAMIC_LDS: u32 = 16 << 10;
/// In bytes. The rest of a wider one keeps its small numbers.
const WIDEST_ARGUMENT: usize = 128;

/// A kernel's launch on each of the header's input sets.
pub(crate) fn launches(
    module: &Module,
    kernel: &Function,
    header: &Header,
) -> impl Iterator<Item = (u32, Launch)> {
    let block = Bounds::of(module, kernel).nearest(DEFAULT_BLOCK);
    let parameters: Vec<_> = kernel.params.iter().map(|param| set_parameter(module, kernel, param)).collect();
    let is_dynamic =
        |global: &Global| global.addr_space == AddrSpace::LOCAL && module.types.alloc_size(global.ty) == 0;
    // The sets' LDS pointers are null, and would overlap whatever else is there.
    let takes_lds =
        kernel.params.iter().any(|param| module.types.addr_space(param.ty) == Some(AddrSpace::LOCAL));
    let lds = if module.globals.values().any(is_dynamic) && !takes_lds { DYNAMIC_LDS } else { 0 };
    let lds = header.lds.unwrap_or(lds);
    let launch = move |index| Launch { lds, ..launch(&kernel.name, block, &parameters, header, index) };
    header.input_sets().into_iter().map(move |index| (index, launch(index)))
}

pub(crate) fn launch(
    kernel: &str,
    block: [u32; 3],
    parameters: &[Parameter],
    header: &Header,
    index: u32,
) -> Launch {
    let mut args = InputSet { seed: header.seed, index }.arguments(parameters);
    if header.any_arguments {
        widen_integers(&mut args, parameters);
    }
    let (grid, block) = (header.grid.unwrap_or([1; 3]), header.block.unwrap_or(block));
    Launch { kernel: kernel.into(), grid, block, args, ..Launch::default() }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integer_arguments_are_small_unless_the_header_lets_them_be_any() {
        let parameters = [Parameter::Buffer, Parameter::Integers { size: 4, count: 1, total: 4 }];
        for any_arguments in [false, true] {
            let header = Header { any_arguments, ..Header::default() };
            let is_large = |index| matches!(&launch("k", [1; 3], &parameters, &header, index).args[1], Arg::Value(it) if it[3] != 0);
            assert_eq!((0..InputSet::STYLES).any(is_large), any_arguments);
        }
    }
}
