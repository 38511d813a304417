//! Every matrix intrinsic.
//!
//! Besides each intrinsic's plain form, this tries random modifiers and the operands that LLVM folds
//! into an instruction: constants, negations and shifted sparse indices.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;
use wavecheck_isa::matrix::{Intrinsic, IrScalar, IrType, Modifiers, Param, Role};
use wavecheck_isa::{Machine, Target};
use wavecheck_numerics::ExactInputs;
use wavecheck_testkit::{cases, has_tools};

use super::{Kernel, assert_agreement};

/// The operands in the order of the kernel's parameters.
const ROLES: [Role; 7] = [Role::D, Role::A, Role::B, Role::C, Role::Index, Role::ScaleA, Role::ScaleB];

/// Bytes from one lane's operand to the next.
const STRIDE: usize = 128;

#[test]
fn llvm_and_the_emulator_agree_with_the_interpreter() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    for machine in Machine::exemplars() {
        (0..cases(3)).for_each(|round| check(machine, round));
    }
}

/// Runs each of a machine's intrinsics. Round 0 has no modifiers or folded operands.
fn check(machine: Machine, round: u64) {
    let mut rng = Rng::with_seed(round);
    let is_undisputed = |intrinsic: &&Intrinsic| !intrinsic.op.sparse || intrinsic.op.c == intrinsic.op.d;
    let intrinsics = Intrinsic::all(machine.target).iter().filter(is_undisputed);
    let calls: Vec<_> =
        intrinsics.flat_map(|intrinsic| Call::variants(intrinsic, machine, round, &mut rng)).collect();
    let kernel = |(number, call): (usize, &Call)| Kernel {
        text: call.kernel(number, &mut rng),
        buffers: ROLES.map(|role| call.input(role, &mut rng)).into(),
    };
    let kernels: Vec<_> = calls.iter().enumerate().map(kernel).collect();
    let declarations: BTreeSet<_> = calls.iter().map(Call::declaration).collect();
    let level = if round % 3 == 2 { "-O0" } else { "-O2" };
    let open_bits = assert_agreement(machine, level, &kernels, &String::from_iter(declarations));
    assert_eq!(open_bits, calls.iter().map(Call::open_bits).collect::<Vec<_>>(), "{machine}");
}

struct Call {
    intrinsic: &'static Intrinsic,
    machine: Machine,
    modifiers: Modifiers,
    /// Whether operands may be of the kinds that LLVM folds.
    folds: bool,
}

impl Call {
    /// One call or, in round 0, one for each pair of f8f6f4 widths.
    fn variants(intrinsic: &'static Intrinsic, machine: Machine, round: u64, rng: &mut Rng) -> Vec<Self> {
        let call = |modifiers| Self { intrinsic, machine, modifiers, folds: round > 0 };
        if round > 0 {
            return vec![call(intrinsic.op.choose_modifiers(machine, &mut |limit| rng.u8(..limit)))];
        }
        let codes: &[u8] = if intrinsic.name.contains("f8f6f4") { &[0, 2, 4] } else { &[0] };
        let formats = codes.iter().flat_map(|&a| codes.iter().map(move |&b| [a, b]));
        formats
            .map(|format| {
                call(Modifiers { cbsz: format[0], blgp: format[1], format, ..Modifiers::default() })
            })
            .collect()
    }

    fn ty(&self, role: Role) -> IrType {
        self.intrinsic.value_type(role, self.machine, &self.modifiers)
    }

    fn callee(&self) -> String {
        format!("{} @{}", self.ty(Role::D), self.intrinsic.mangled_name(self.machine, &self.modifiers))
    }

    fn param_type(&self, param: Param) -> IrType {
        self.intrinsic.param_type(param, self.machine, &self.modifiers)
    }

    fn declaration(&self) -> String {
        let types: Vec<_> =
            self.intrinsic.params.iter().map(|&param| self.param_type(param).to_string()).collect();
        format!("declare {}({})\n", self.callee(), types.join(", "))
    }

    fn kernel(&self, number: usize, rng: &mut Rng) -> String {
        let parameters = ROLES.map(|role| format!("ptr addrspace(1) %p{role:?}")).join(", ");
        let mut text = format!("define amdgpu_kernel void @k{number}({parameters}) {{\n");
        text += "  %lane = call i32 @llvm.amdgcn.workitem.id.x()\n";
        let address = |role| format!("getelementptr [{STRIDE} x i8], ptr addrspace(1) %p{role:?}, i32 %lane");
        let mut arguments = Vec::new();
        for &param in &self.intrinsic.params {
            let value = match (param, param.immediate(&self.modifiers)) {
                (Param::Value(role), _) => {
                    writeln!(text, "  %at{role:?} = {}", address(role)).unwrap();
                    self.operand(role, &mut text, rng)
                }
                (_, immediate) => immediate.unwrap().to_string(),
            };
            arguments.push(format!("{} {value}", self.param_type(param)));
        }
        writeln!(text, "  %D = call {}({})", self.callee(), arguments.join(", ")).unwrap();
        writeln!(text, "  %atD = {}", address(Role::D)).unwrap();
        text + &format!("  store {} %D, ptr addrspace(1) %atD\n  ret void\n}}\n", self.ty(Role::D))
    }

    /// Writes the instructions that make an operand, and names it.
    fn operand(&self, role: Role, text: &mut String, rng: &mut Rng) -> String {
        let (ty, name) = (self.ty(role), format!("%{role:?}"));
        let is_float = !matches!(ty.scalar, IrScalar::Int(_));
        let load = |ty: &dyn std::fmt::Display| format!("load {ty}, ptr addrspace(1) %at{role:?}");
        let bits = ty.scalar.bits();
        let steps = match role {
            _ if !self.folds || rng.bool() => format!("{name} = {}", load(&ty)),
            Role::C if rng.bool() => {
                let constants =
                    if is_float { ["0.0", "1.0", "-4.0", "3.0"] } else { ["0", "1", "-4", "16256"] };
                let constant = constants[rng.usize(..4)];
                return if ty.count == 1 {
                    constant.into()
                } else {
                    format!("splat ({} {constant})", ty.scalar)
                };
            }
            Role::Index if bits < 32 => format!(
                "%set = {}\n  %moved = lshr i32 %set, {}\n  {name} = trunc i32 %moved to {ty}",
                load(&"i32"),
                bits * rng.u32(..32 / bits)
            ),
            _ if is_float && !self.is_negation_disputed(role) => {
                format!("{name}.0 = {}\n  {name} = fneg {ty} {name}.0", load(&ty))
            }
            _ => format!("{name} = {}", load(&ty)),
        };
        writeln!(text, "  {steps}").unwrap();
        name
    }

    /// Whether LLVM would fold a negation into a form that the emulator refuses.
    fn is_negation_disputed(&self, role: Role) -> bool {
        let input = self.intrinsic.op.elements(&self.modifiers)[0];
        self.machine.target == Target::GFX1201 && input.bits() == 8 && role == Role::C
    }

    /// A buffer of exact operands.
    fn input(&self, role: Role, rng: &mut Rng) -> Vec<u8> {
        let exact = ExactInputs::new(self.intrinsic.op, &self.modifiers);
        let masks: Vec<_> = (0..STRIDE as u32 / 4).map(|register| exact.mask(role, register)).collect();
        let is_repeated = self.machine.target == Target::GFX1100 && matches!(role, Role::A | Role::B);
        let lanes = if is_repeated { 16 } else { 64 };
        let dwords =
            masks.iter().cycle().take(lanes * masks.len()).map(|mask| rng.u32(..) & mask.and | mask.or);
        dwords.flat_map(u32::to_le_bytes).collect::<Vec<_>>().repeat(64 / lanes)
    }

    /// How many bits of the result the IR leaves open: gfx1100's unused halves.
    fn open_bits(&self) -> u32 {
        if self.intrinsic.op.writes_half_registers() && !self.intrinsic.tied { 16 * 16 * 16 } else { 0 }
    }
}
