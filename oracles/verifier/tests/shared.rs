//! The verifier on the reference kernels, and on programs that LLVM is known to get wrong.

use std::fs::{read_dir, read_to_string};

use wavecheck_testkit::{has_tools, pipe, shared};
use wavecheck_verifier::{Facts, Kind, verify};

#[test]
fn reference_kernels_are_silent() {
    for folder in read_dir(shared("kernels")).unwrap().map(|entry| entry.unwrap().path()) {
        let module = wavecheck_isa::parse(&read_to_string(folder.join("kernel.s")).unwrap(), None).unwrap();
        let ir = wavecheck_ir::parse(&read_to_string(folder.join("kernel.ll")).unwrap()).unwrap();
        for facts in [Facts::default(), Facts::from_ir(&ir)] {
            assert_eq!(verify(&module, &facts), [], "{}", folder.display());
        }
    }
}

#[test]
fn known_bugs_are_found() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let bugs = [
        ("call-graph-vgpr-plus-agpr-overflow", "gfx90a", Kind::Resource),
        ("loop-barrier-missing-lds-wait", "gfx942", Kind::Sync),
        ("inreg-arg-register-mismatch", "gfx90a", Kind::Liveness),
        ("asm-s-constraint-gets-vgpr", "gfx90a", Kind::InvalidCode),
    ];
    for (name, target, kind) in bugs {
        let ir = read_to_string(shared(&format!("bugs/{name}.ll"))).unwrap();
        let assembly = pipe("llc-22", &[&format!("-mcpu={target}")], &ir).unwrap();
        let facts = Facts::from_ir(&wavecheck_ir::parse(&ir).unwrap());
        let found = verify(&wavecheck_isa::parse(&assembly, None).unwrap(), &facts);
        assert!(
            !found.is_empty() && found.iter().all(|violation| violation.kind == kind),
            "{name}: {found:?}"
        );
    }
}
