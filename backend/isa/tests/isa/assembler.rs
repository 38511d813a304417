//! Asks LLVM's assembler what lines encode to.

use std::io::Write;
use std::process::{Command, Stdio};

use wavecheck_isa::{Encoding, Machine, Module, Unit, Wave};

pub const TOOL: &str = "llvm-mc-22";

/// A line that the assembler accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Encoded {
    /// As the assembler prints it.
    pub text: String,
    pub bytes: Vec<String>,
}

/// Assembles one instruction per line, giving `None` for each that is refused.
pub fn assemble(machine: Machine, lines: &[String]) -> Vec<Option<Encoded>> {
    let wave = if machine.wave == Wave::W64 { "-mattr=+wavefrontsize64" } else { "-mattr=+wavefrontsize32" };
    let has_halves = lines.iter().any(|line| line.contains(".h,") || line.contains(".l,"));
    let mut child = Command::new(TOOL)
        .args(["-triple=amdgcn-amd-amdhsa", &format!("-mcpu={}", machine.target), wave, "-show-encoding"])
        .args(has_halves.then_some("-mattr=+real-true16"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    // The assembler reads all of its input before it writes. A label marks each line's place.
    let input: String =
        lines.iter().enumerate().map(|(index, line)| format!("line{index}:\n{line}\n")).collect();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    let encoded = output.split("\nline").skip(1).map(|chunk| {
        let (text, bytes) = chunk.split_once('\n')?.1.split_once("; encoding: [")?;
        let bytes = bytes.split_once(']')?.0.split(',').map(String::from).collect();
        Some(Encoded { text: text.trim().into(), bytes })
    });
    let encoded: Vec<_> = encoded.collect();
    assert_eq!(encoded.len(), lines.len(), "the assembler stopped early");
    encoded
}

/// Asserts that every instruction of a parsed text is known and valid, that it prints to what encodes
/// as its own line does, and that its address allows for the size of that encoding.
pub fn assert_faithful(text: &str, module: &Module) {
    assert_eq!(module.unknown, []);
    let source: Vec<&str> = text.lines().collect();
    let (mut written, mut printed, mut sizes) = (Vec::new(), Vec::<String>::new(), Vec::new());
    for (index, inst) in module.insts.iter().enumerate().filter(|(_, inst)| inst.info().unit != Unit::Pseudo)
    {
        let line = source[inst.line as usize - 1];
        assert_eq!(inst.check(module.machine), Ok(()), "{line}");
        let shown = inst.display(module.machine, &module.exprs).to_string();
        if inst.mods.encoding == Encoding::DualY {
            *printed.last_mut().unwrap() =
                module.insts[index - 1].display_pair(inst, module.machine, &module.exprs).to_string();
            continue;
        }
        let next = index + 1 + usize::from(inst.mods.encoding == Encoding::DualX);
        let is_adjacent = module.insts.get(next).is_some_and(|next| next.line == inst.line + 1);
        sizes.push(is_adjacent.then(|| module.addresses[next] - module.addresses[index]));
        written.push(line.to_owned());
        printed.push(shown);
    }
    let all = assemble(module.machine, &[&written[..], &printed[..]].concat());
    let (expected, actual) = all.split_at(written.len());
    let mut faults = Vec::new();
    for (index, expected) in expected.iter().enumerate() {
        let (written, printed) = (written[index].trim(), &printed[index]);
        let Some(expected) = expected else { continue };
        if actual[index].as_ref().map(|actual| &actual.bytes) != Some(&expected.bytes) {
            faults.push(format!("`{written}` prints as `{printed}`"));
        } else if sizes[index].is_some_and(|size| size != expected.bytes.len() as u64) {
            faults.push(format!("`{written}` has {} bytes, not {:?}", expected.bytes.len(), sizes[index]));
        }
    }
    assert!(faults.is_empty(), "{}:\n{}", module.machine, faults.join("\n"));
}
