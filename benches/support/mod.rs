//! The stages of a case, each ready to run on a kernel of a given size.

use std::fmt::Write;
use std::hint::black_box;

use wavecheck_isa::{Machine, Target};
use wavecheck_launch::{Arg, Launch};
use wavecheck_verifier::Facts;

pub const SIZES: [usize; 2] = [1_000, 10_000];
const INSTRUCTIONS_PER_SECTION: usize = 20;

pub type Stage = fn(&Workload);

pub const STAGES: [(&str, Stage); 6] = [
    ("parse IR", |it| drop(black_box(wavecheck_case::read_ir(&it.ir).unwrap()))),
    ("compile", |it| drop(black_box(compile(&it.module)))),
    ("parse assembly", |it| drop(black_box(wavecheck_isa::parse(&it.text, None).unwrap()))),
    ("verify", |it| {
        assert!(wavecheck_verifier::verify(&it.assembly, &Facts::from_ir(&it.module)).is_empty())
    }),
    ("interpret", |it| {
        black_box(reference(&it.module).run(&it.launch, &Default::default()).unwrap());
    }),
    ("emulate", |it| {
        let program = wavecheck_emulator::Program::load(&it.assembly);
        black_box(program.run(&it.launch, &Default::default()).unwrap());
    }),
];

/// One kernel in each of its forms.
pub struct Workload {
    ir: String,
    module: wavecheck_ir::Module,
    text: String,
    assembly: wavecheck_isa::Module,
    launch: Launch,
}

impl Workload {
    pub fn of_size(instructions: usize) -> Self {
        let ir = kernel(instructions / INSTRUCTIONS_PER_SECTION);
        let module = wavecheck_case::read_ir(&ir).unwrap();
        let text = compile(&module);
        let assembly = wavecheck_isa::parse(&text, None).unwrap();
        let buffer = Arg::Buffer((0..=255).cycle().take(1024).collect());
        Self { ir, module, text, assembly, launch: one_wave(vec![buffer.clone(), buffer]) }
    }
}

pub fn machine() -> Machine {
    Target::GFX942.into()
}

/// The interpreter, ready to run `@k`.
pub fn reference(module: &wavecheck_ir::Module) -> wavecheck_interp::Program {
    wavecheck_interp::Program::load(module, module.function_named("k").unwrap(), machine()).unwrap()
}

pub fn one_wave(args: Vec<Arg>) -> Launch {
    Launch { kernel: "k".into(), grid: [1; 3], block: [64, 1, 1], args, ..Launch::default() }
}

fn compile(module: &wavecheck_ir::Module) -> String {
    wavecheck_codegen::compile(module, &wavecheck_codegen::Options::new(machine())).unwrap().assembly
}

/// A chain of sections, each with a load, inline asm, a divergent branch, a loop and a store.
fn kernel(sections: usize) -> String {
    let mut ir = String::from(
        "target triple = \"amdgcn-amd-amdhsa\"
define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x0 = add i32 %id, 1
  br label %s0
",
    );
    for n in 0..sections {
        let next = n + 1;
        write!(
            ir,
            "s{n}:
  %index{n} = and i32 %x{n}, 255
  %p{n} = getelementptr i32, ptr addrspace(1) %in, i32 %index{n}
  %l{n} = load i32, ptr addrspace(1) %p{n}
  %a{n} = call i32 asm \"v_add_u32 $0, $1, $2\", \"=v,v,v\"(i32 %l{n}, i32 %id)
  %c{n} = icmp slt i32 %a{n}, {n}
  br i1 %c{n}, label %then{n}, label %join{n}
then{n}:
  %m{n} = mul i32 %a{n}, %x{n}
  %h{n} = lshr i32 %m{n}, 7
  br label %join{n}
join{n}:
  %j{n} = phi i32 [ %h{n}, %then{n} ], [ %a{n}, %s{n} ]
  br label %loop{n}
loop{n}:
  %i{n} = phi i32 [ 0, %join{n} ], [ %step{n}, %loop{n} ]
  %y{n} = phi i32 [ %j{n}, %join{n} ], [ %x{next}, %loop{n} ]
  %z{n} = xor i32 %y{n}, %l{n}
  %w{n} = shl i32 %z{n}, 1
  %x{next} = add i32 %w{n}, %j{n}
  store i32 %x{next}, ptr addrspace(1) %slot
  %step{n} = add i32 %i{n}, 1
  %more{n} = icmp ult i32 %step{n}, 3
  br i1 %more{n}, label %loop{n}, label %s{next}
"
        )
        .unwrap();
    }
    ir + &format!("s{sections}:\n  ret void\n}}\ndeclare i32 @llvm.amdgcn.workitem.id.x()\n")
}
