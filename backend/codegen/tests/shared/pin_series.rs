//! The kernels that the tests of LLVM's pin proposal add, read from its patches.

use wavecheck_codegen::{PinFate, PinMode};
use wavecheck_isa::{RegFile, Target};

use crate::pinned::Pinned;

/// Each kernel's name and text, with the target that its test file runs on.
fn kernels() -> Vec<(String, Target, String)> {
    let patches = std::fs::read_to_string(wavecheck_testkit::shared("seeds/register-pins.txt")).unwrap();
    let (mut kernels, mut target, mut lines) = (Vec::new(), Target::GFX950, patches.lines());
    while let Some(line) = lines.next() {
        match line.rsplit_once('/').filter(|_| line.starts_with("+++")) {
            Some((_, "pin-reg.ll")) => target = Target::GFX950,
            Some((_, "pin-reg-gfx12.ll")) => target = Target::GFX1201,
            Some((_, "pin-reg-gfx1250.ll")) => target = Target::GFX1250,
            _ => {}
        }
        if let Some(header) = line.strip_prefix("+define") {
            let name = header.split(['@', '(']).nth(1).unwrap().to_owned();
            let body: Vec<&str> =
                lines.by_ref().map(|line| &line[1..]).take_while(|&line| line != "}").collect();
            kernels.push((name, target, format!("define{header}\n{}\n}}", body.join("\n"))));
        }
    }
    kernels
}

#[test]
fn every_pin_that_can_be_honoured_is() {
    let kernels = kernels();
    assert_eq!(kernels.len(), 13);
    for (name, target, ir) in kernels {
        let pinned = Pinned::compile(&ir, target.into(), PinMode::Hard);
        let assembly = &pinned.output.assembly;
        assert_eq!(pinned.output.pins.len(), ir.matches("@llvm.amdgcn.pin.").count());
        for pin in &pinned.output.pins {
            match (name.as_str(), pin.id) {
                ("pin_agpr_noop", _) => assert_eq!(pin.fate, PinFate::NoAgprs),
                ("pin_two_live_values", 1) => assert_eq!(pin.fate, PinFate::Held(0)),
                _ => {
                    let reg = pin.fate.reg().unwrap_or_else(|| panic!("{name}: {pin}"));
                    assert_eq!(reg.to_string(), pin.requested);
                    assert!(assembly.contains(&format!("; wavecheck.pin {} {reg}", pin.id)), "{assembly}");
                    let is_for_matrix = reg.file == RegFile::Agpr;
                    let mut products = assembly.lines().filter(|line| line.contains("v_mfma"));
                    assert!(
                        !is_for_matrix || products.any(|line| line.contains(&pin.requested)),
                        "{assembly}"
                    );
                }
            }
        }
        // This one stores a PHI's old value, which must be copied before the accumulator changes.
        if name != "pin_into_loop_phi" {
            assert_eq!(pinned.copies(), [""; 0], "{assembly}");
        }
        pinned.assert_assembles();
    }
}
