//! Compiles IR text, and puts the result before the oracles and LLVM's tools.

use wavecheck_case::{Overrides, Subject};
use wavecheck_codegen::{Error, Options};
use wavecheck_compilers::Embedded;
use wavecheck_findings::Judgement;
use wavecheck_isa::{self as isa, Machine};
use wavecheck_judge::Judge;
use wavecheck_testkit::{has_tools, pipe};

pub const HSA: &str = "amdgcn-amd-amdhsa";

/// A kernel in which `%id` is the thread's number, `%from` and `%to` are 256 bytes of its own to
/// read and to write, and `%x` and `%y` are random. `body` continues the block `%entry`.
pub fn kernel(body: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %n) {{
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr [256 x i8], ptr addrspace(1) %in, i32 %id
  %to = getelementptr [256 x i8], ptr addrspace(1) %out, i32 %id
  %xy = load <2 x i32>, ptr addrspace(1) %from
  %x = extractelement <2 x i32> %xy, i32 0
  %y = extractelement <2 x i32> %xy, i32 1
{body}
  ret void
}}
"
    )
}

pub fn compile(ir: &str, machine: impl Into<Machine>) -> Result<String, Error> {
    compile_with(ir, &Options::new(machine.into()))
}

pub fn compile_with(ir: &str, options: &Options) -> Result<String, Error> {
    let module = wavecheck_ir::parse(ir).unwrap_or_else(|error| panic!("{error}\n{ir}"));
    wavecheck_ir::validate(&module).unwrap_or_else(|error| panic!("{error}\n{ir}"));
    wavecheck_codegen::compile(&module, options).map(|output| output.assembly)
}

/// The instructions of a compiled module, by mnemonic.
pub fn mnemonics(ir: &str, machine: impl Into<Machine>) -> Vec<&'static str> {
    let code = isa::parse(&compile(ir, machine).unwrap(), None).unwrap();
    code.insts.iter().map(|inst| inst.opcode.mnemonic(code.machine.target)).collect()
}

pub fn judge(subject: &Subject) -> Judgement {
    let judgement = Judge::new(subject).unwrap().judge(&Embedded::default()).unwrap();
    if let Some(finding) = judgement.findings.first() {
        panic!("{}\n{}\n{}", finding.message, subject.text, judgement.assembly.as_deref().unwrap_or(""));
    }
    judgement
}

/// Asserts that every oracle accepts the program, and gives its assembly.
pub fn assert_clean(ir: &str, machine: Machine) -> String {
    let overrides = Overrides {
        target: Some(machine.target),
        features: vec![format!("+wavefrontsize{}", machine.lanes())],
        ..Overrides::default()
    };
    let judgement = judge(&Subject::new(ir, &overrides).unwrap());
    assert_eq!(judgement.all_reasons().next(), None, "on {machine}:\n{ir}");
    judgement.assembly.unwrap()
}

/// The same on every machine, where LLVM must also assemble it.
pub fn assert_clean_everywhere(ir: &str) {
    for machine in Machine::exemplars() {
        assert_assembles(&assert_clean(ir, machine), machine, HSA);
    }
}

/// By LLVM 22 or, for a processor that it lacks, by LLVM 23.
pub fn assert_assembles(assembly: &str, machine: Machine, triple: &str) {
    if !has_tools(&["llvm-mc-22"]) {
        return;
    }
    let mut result = llvm("llvm-mc-22", &[&format!("-triple={triple}"), "-filetype=obj"], machine, assembly);
    if result.as_ref().is_err_and(|log| log.contains("not a recognized processor")) {
        if !has_tools(&["clang-23"]) {
            return;
        }
        let wave = if machine.lanes() == 64 { "-mwavefrontsize64" } else { "-mno-wavefrontsize64" };
        let (triple, cpu) = (format!("--target={triple}"), format!("-mcpu={}", machine.target));
        let whole_registers = ["-Xclangas", "-target-feature", "-Xclangas", "-real-true16"];
        let args = [&[&triple, &cpu, wave, "-c", "-xassembler", "-", "-o-"][..], &whole_registers].concat();
        result = pipe("clang-23", &args, assembly);
    }
    assert!(result.is_ok(), "on {machine}: {}\n{assembly}", result.unwrap_err());
}

/// Pipes text through one of LLVM's tools.
pub fn llvm(tool: &str, args: &[&str], machine: Machine, input: &str) -> Result<String, String> {
    let (cpu, wave) =
        (format!("-mcpu={}", machine.target), format!("-mattr=+wavefrontsize{}", machine.lanes()));
    pipe(tool, &[args, &[&cpu, &wave]].concat(), input)
}
