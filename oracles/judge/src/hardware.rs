//! A module is judged for one machine, but a function's attributes can ask for another.

use wavecheck_case::{Subject, unmodelled_feature, wave_of_features};
use wavecheck_ir::{FuncId, Function};
use wavecheck_isa::{Machine, Target};

use crate::judge::Parsed;

/// Why a function, or one that it calls, was compiled for something that the oracles would not run it on.
pub(crate) fn other_hardware(
    subject: &Subject,
    source: &Parsed,
    id: FuncId,
    machine: Machine,
) -> Option<String> {
    let stated_wave = |function: &Function| wave_of_features(function.attrs.get("target-features")?);
    // Where some functions choose their wave size, the assembly does not show that of the others.
    let is_mixed = machine.wave != subject.machine.wave
        && source.module.definitions().any(|(_, it)| stated_wave(it).is_some());
    source.reachable(&[id]).into_iter().find_map(|id| {
        let function = &source.module[id];
        let attribute = |name| function.attrs.get(name).filter(|value| !value.is_empty());
        let (name, features) = (&function.name, attribute("target-features").unwrap_or_default());
        let (cpu, wave) =
            (attribute("target-cpu"), stated_wave(function).or(is_mixed.then_some(subject.machine.wave)));
        if let Some(cpu) = cpu.filter(|cpu| Target::any(cpu) != Ok(machine.target)) {
            Some(format!("@{name} is compiled for {cpu}, and the module is judged for {machine}"))
        } else if let Some(wave) = wave.filter(|&wave| wave != machine.wave) {
            Some(format!(
                "@{name} is compiled for wave{}, and the module is judged for {machine}",
                wave.lanes()
            ))
        } else {
            unmodelled_feature(features)
                .map(|feature| format!("the oracles do not model `{feature}`, which @{name} has"))
        }
    })
}
