//! A launch's buffers as files, for another program to judge.

use crate::npy::Array;
use crate::{ArgSpec, Contents, Element, ElementType, Launch, LaunchFile, Observed};

/// Each buffer's file, by name: `arg2.npy` as it is after the run, and `arg2.before.npy` as it was. A buffer
/// whose type the launch file does not tell is raw, in `arg2.bin`.
pub fn saved_buffers(
    launch: &Launch,
    observed: &Observed,
    file: Option<&LaunchFile>,
) -> Vec<(String, Vec<u8>)> {
    let mut files = Vec::new();
    for (after, (number, before)) in observed.buffers.iter().zip(launch.buffers()) {
        let stem =
            if number < launch.args.len() { format!("arg{number}") } else { format!("memory{number}") };
        let array = file.and_then(|file| array_of(file, number, before.len()));
        for (stem, bytes) in [(format!("{stem}.before"), before), (stem, &after.bytes[..])] {
            files.push(match &array {
                Some(array) => (format!("{stem}.npy"), array.file(bytes)),
                None => (format!("{stem}.bin"), bytes.to_vec()),
            });
        }
    }
    files
}

/// What a launch file tells of an argument's buffer of so many bytes.
fn array_of(file: &LaunchFile, arg: usize, bytes: usize) -> Option<Array> {
    let read = file.arrays.iter().find(|(of, array)| *of == arg && array.bytes() == bytes as u64);
    let expected = || file.expect.iter().find(|it| it.arg == arg).map(|it| it.element);
    let generated = || match file.spec.args.get(arg)? {
        Some(ArgSpec::Buffer(Contents::Generated(generated))) => Some(match generated.element {
            Element::I8 => ElementType::I8,
            Element::I16 => ElementType::I16,
            Element::I32 => ElementType::I32,
            Element::I64 => ElementType::I64,
            Element::F8 => ElementType::U8,
            Element::F16 => ElementType::F16,
            Element::Bf16 => ElementType::Bf16,
            Element::F32 => ElementType::F32,
            Element::F64 => ElementType::F64,
            Element::Ptr => ElementType::U64,
        }),
        _ => None,
    };
    read.map(|(_, array)| array.clone()).or_else(|| Array::row(expected().or_else(generated)?, bytes))
}
