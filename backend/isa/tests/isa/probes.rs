//! The probe comment and its hash.

use wavecheck_isa::probe::{Probe, ProbeFile, ProbeOperand, ProbeRole};
use wavecheck_isa::{Operand, Reg, Target, parse};

fn template() -> Probe {
    let operands = vec![
        ProbeOperand::new(ProbeRole::EarlyOutput, ProbeFile::Vgpr, 64),
        ProbeOperand::new(ProbeRole::Tied(0), ProbeFile::Vgpr, 48),
        ProbeOperand::new(ProbeRole::Input, ProbeFile::Immediate, 32),
    ];
    Probe { keep: None, salt: 7, operands, clobbers: vec![Reg::agprs(4, 4), Reg::VCC] }
}

#[test]
fn templates_and_filled_probes_parse() {
    let text = template().to_string();
    assert_eq!(Probe::parse(&text), Ok(Some(template())));
    let filled = text.replace("$0", "v[2:3]").replace("$1", "s[2:3]").replace("$2", "0x100");
    let module = parse(&format!(";;#ASMSTART\n\t{filled}\n;;#ASMEND"), Some(Target::GFX942)).unwrap();
    let probe = module.probe(&module.insts[0]).unwrap();
    assert_eq!(probe.operands[2].place, Some(Operand::Imm(256)));
    assert_eq!(
        probe.operands.iter().map(ProbeOperand::is_well_placed).collect::<Vec<_>>(),
        [true, false, true]
    );
}

#[test]
fn other_comments_are_not_probes_and_other_versions_are_errors() {
    assert_eq!(Probe::parse("; use v0"), Ok(None));
    assert!(Probe::parse("; wavecheck.probe.2 7").is_err());
    assert!(Probe::parse("; wavecheck.probe.1 7, tied0 v32 $0").is_err());
}

#[test]
fn the_digest_sees_exactly_the_bits_of_the_inputs() {
    let flipped = |file, operand, bit: u32| {
        template()
            .digest(file, |index, dword| [u32::from((index, dword) == (operand, bit / 32)) << (bit % 32)])
    };
    let plain = |file| template().digest(file, |_, _| [0]);
    for bit in 0..64 {
        assert_eq!(flipped(ProbeFile::Vgpr, 1, bit) != plain(ProbeFile::Vgpr), bit < 48);
        assert_eq!(flipped(ProbeFile::Sgpr, 1, bit), plain(ProbeFile::Sgpr));
    }
    assert_ne!(flipped(ProbeFile::Sgpr, 2, 0), plain(ProbeFile::Sgpr));
    assert_ne!(Probe::output(1, 0, 1), Probe::output(1, 1, 0));
}
