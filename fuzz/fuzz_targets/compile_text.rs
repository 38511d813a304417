//! The embedded back end and its passes, on IR that no generator would write. They may refuse it,
//! but they never panic, fail their own checks, or write assembly that does not parse.
#![no_main]

use wavecheck_codegen::{ErrorKind, Options, PinMode, compile, passes};
use wavecheck_isa::{Machine, Target};

const PIPELINES: [&[&str]; 4] =
    [&[], &["pin-locals"], &["agpr-alloc", "inreg"], &["pin-locals", "pins-to-asm"]];
const PIN_MODES: [PinMode; 3] = [PinMode::Hard, PinMode::Hint, PinMode::Off];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let parsed = wavecheck_ir::parse(text).ok();
    let Some(mut module) = parsed.filter(|module| wavecheck_ir::validate(module).is_ok()) else { return };
    // The length picks the options, so that any `.ll` file is an input. The three counts are coprime.
    let machine = Machine::new(Target::ALL[text.len() % Target::ALL.len()]);
    let options = Options { pins: PIN_MODES[text.len() % PIN_MODES.len()], ..Options::new(machine) };
    let mut pipeline = PIPELINES[text.len() % PIPELINES.len()].iter();
    let passed = pipeline.try_for_each(|pass| passes::run(pass, &mut module, machine).map(drop));
    match passed.and_then(|()| compile(&module, &options)) {
        Err(error) => assert_ne!(error.kind, ErrorKind::Internal, "on {machine}: {error}"),
        // A name or an asm body can hold anything.
        Ok(_) if text.contains('"') => {}
        Ok(output) => _ = wavecheck_isa::parse(&output.assembly, Some(machine.target)).expect("it parses"),
    }
});
