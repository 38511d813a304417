//! The LLVM intrinsics that select matrix instructions.

use std::fmt;
use std::sync::OnceLock;

use super::{Element, Family, Inputs, MatrixOp, Modifiers, Role};
use crate::{Arch, Machine, Target};

const PREFIX: &str = "llvm.amdgcn.";

/// One signature of a matrix intrinsic on one target.
#[derive(Debug, PartialEq, Eq)]
pub struct Intrinsic {
    /// The name without overloaded types, such as `llvm.amdgcn.wmma.f32.16x16x16.f16`.
    pub name: String,
    pub op: &'static MatrixOp,
    pub params: Vec<Param>,
    /// What LLVM selects instead when both scales are the constant 0, which so acts as 1.0.
    pub unscaled: Option<&'static MatrixOp>,
    /// For an instruction that writes half registers: whether the result's other halves are C's.
    /// If not, they are undefined.
    pub tied: bool,
}

/// The meaning of an argument. All but `Value` are immediates; a `usize` is 0 for A and 1 for B.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Param {
    Value(Role),
    Cbsz,
    Abid,
    Blgp,
    /// Whether integers are signed, or floats negated.
    Sign(usize),
    /// Bit 1 takes C's absolute value, then bit 0 negates it.
    SignOfC,
    HighHalf,
    Clamp,
    Format(usize),
    ScaleByte(usize),
    ScaleRow(usize),
    ScaleFormat(usize),
    Reuse(usize),
}

/// The IR type of an argument or result, which prints as IR does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IrType {
    pub scalar: IrScalar,
    /// The length of the vector; 1 for a scalar.
    pub count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IrScalar {
    Int(u32),
    Half,
    BFloat,
    Float,
    Double,
}

impl Intrinsic {
    /// Every matrix intrinsic of a target, with the signature that LLVM 22 gives it.
    pub fn all(target: Target) -> &'static [Intrinsic] {
        &Spellings::of(target).llvm_22
    }

    /// The intrinsic that a call names, whichever LLVM version spelt it.
    pub fn find(target: Target, name: &str, argument_count: usize) -> Option<&'static Intrinsic> {
        let Spellings { llvm_22, others } = Spellings::of(target);
        let matches = |intrinsic: &&Intrinsic| {
            let rest = name.strip_prefix(&intrinsic.name);
            intrinsic.params.len() == argument_count
                && rest.is_some_and(|r| r.is_empty() || r.starts_with(".v"))
        };
        llvm_22.iter().chain(others).find(matches)
    }

    /// Whether a name belongs to a matrix intrinsic of any target.
    pub fn is_matrix_name(name: &str) -> bool {
        let family = name.strip_prefix(PREFIX).and_then(|rest| rest.split('.').next());
        matches!(family, Some("mfma" | "smfmac" | "wmma" | "swmmac"))
    }

    /// The position of the argument that supplies an operand.
    pub fn position(&self, role: Role) -> Option<usize> {
        self.params.iter().position(|&param| param == Param::Value(role))
    }

    /// The modifiers of a call. `argument` gives the immediate at a position.
    pub fn modifiers(&self, mut argument: impl FnMut(usize) -> u64) -> Modifiers {
        let mut m = Modifiers::default();
        for (position, &param) in self.params.iter().enumerate() {
            if matches!(param, Param::Value(_)) {
                continue;
            }
            let value = argument(position);
            let field = u8::try_from(value).unwrap_or(u8::MAX);
            let bits = [value & 1 != 0, value & 2 != 0];
            match param {
                Param::Value(_) => {}
                Param::Cbsz => m.cbsz = field,
                Param::Abid => m.abid = field,
                Param::Blgp => m.blgp = field,
                Param::Sign(i) => m.neg_lo[i] = bits[0],
                Param::SignOfC => [m.neg_lo[2], m.neg_hi[2]] = bits,
                Param::HighHalf => m.op_sel[2] = bits[0],
                Param::Clamp => m.clamp = bits[0],
                Param::Format(i) => m.format[i] = field,
                Param::ScaleByte(i) => [m.op_sel[i], m.op_sel_hi[i]] = bits,
                Param::ScaleRow(i) => m.scale_row[i] = bits[0],
                Param::ScaleFormat(i) => m.scale_format[i] = field,
                Param::Reuse(i) => m.reuse[i] = bits[0],
            }
        }
        m
    }

    /// The name with its overloaded types, as a call spells it.
    pub fn mangled_name(&self, machine: Machine, modifiers: &Modifiers) -> String {
        let op = self.op;
        let overloaded: &[Role] = match (op.family, op.inputs) {
            (Family::Mfma, Inputs::F8f6f4) => &[Role::A, Role::B],
            (Family::Mfma, _) => &[],
            _ if op.sparse => &[Role::D, Role::A, Role::B, Role::Index],
            (_, Inputs::F8f6f4 | Inputs::Fixed(Element::Fp4, _)) => &[Role::D, Role::A, Role::B],
            _ if op.c != op.d => &[Role::D, Role::A, Role::C],
            _ => &[Role::D, Role::A],
        };
        let types = overloaded.iter().map(|&role| self.value_type(role, machine, modifiers).mangled());
        std::iter::once(self.name.clone()).chain(types).collect::<Vec<_>>().join(".")
    }

    /// The type of an argument.
    pub fn param_type(&self, param: Param, machine: Machine, modifiers: &Modifiers) -> IrType {
        IrType::int(match param {
            Param::Value(role) => return self.value_type(role, machine, modifiers),
            Param::Sign(_) | Param::HighHalf | Param::Clamp | Param::Reuse(_) => 1,
            Param::SignOfC => 16,
            _ => 32,
        })
    }

    /// The type of a register operand; [`Role::D`] is the result. LLVM also accepts an f8f6f4
    /// operand that is wider than its format needs, and ignores the excess.
    pub fn value_type(&self, role: Role, machine: Machine, modifiers: &Modifiers) -> IrType {
        let op = self.op;
        let bits = 32 * op.registers(role, machine, modifiers);
        let element = match role {
            Role::A => op.elements(modifiers)[0],
            Role::B => op.elements(modifiers)[1],
            Role::D if !op.sparse => op.d,
            Role::C | Role::D => op.c,
            Role::Index if op.family == Family::Wmma => return IrType::int(op.index_bits(machine)),
            Role::Index | Role::ScaleA | Role::ScaleB => return IrType::int(bits),
        };
        // Intrinsics older than LLVM's `bfloat` support take integers.
        let has_bfloat = op.arch == Arch::Cdna5
            || (op.arch == Arch::Cdna4 && op.registers(Role::A, machine, modifiers) == 4);
        let scalar = match element {
            Element::F64 => IrScalar::Double,
            Element::F32 | Element::Xf32 => IrScalar::Float,
            Element::F16 => IrScalar::Half,
            Element::Bf16 if has_bfloat => IrScalar::BFloat,
            Element::Bf16 => IrScalar::Int(16),
            _ if op.family == Family::Mfma && !op.sparse && bits == 64 => IrScalar::Int(64),
            _ => IrScalar::Int(32),
        };
        IrType { scalar, count: bits / scalar.bits() }
    }
}

impl Param {
    /// The immediate that expresses `modifiers`; `None` for a register operand.
    pub fn immediate(self, modifiers: &Modifiers) -> Option<u8> {
        let m = modifiers;
        let pair = |low: bool, high: bool| u8::from(low) + 2 * u8::from(high);
        Some(match self {
            Param::Value(_) => return None,
            Param::Cbsz => m.cbsz,
            Param::Abid => m.abid,
            Param::Blgp => m.blgp,
            Param::Sign(i) => m.neg_lo[i].into(),
            Param::SignOfC => pair(m.neg_lo[2], m.neg_hi[2]),
            Param::HighHalf => m.op_sel[2].into(),
            Param::Clamp => m.clamp.into(),
            Param::Format(i) => m.format[i],
            Param::ScaleByte(i) => pair(m.op_sel[i], m.op_sel_hi[i]),
            Param::ScaleRow(i) => m.scale_row[i].into(),
            Param::ScaleFormat(i) => m.scale_format[i],
            Param::Reuse(i) => m.reuse[i].into(),
        })
    }
}

/// A target's intrinsics.
struct Spellings {
    llvm_22: Vec<Intrinsic>,
    /// The signatures that other versions give them.
    others: Vec<Intrinsic>,
}

impl Spellings {
    fn of(target: Target) -> &'static Spellings {
        static ALL: [OnceLock<Spellings>; Target::ALL.len() + 1] = [const { OnceLock::new() }; _];
        ALL[target.index()].get_or_init(|| {
            let llvm_22: Vec<_> = MatrixOp::all(target).iter().flat_map(intrinsics_of).collect();
            let others = llvm_22.iter().filter_map(other_spelling).collect();
            Spellings { llvm_22, others }
        })
    }
}

fn intrinsics_of(op: &'static MatrixOp) -> Vec<Intrinsic> {
    let is_f8f6f4_mfma = |op: &MatrixOp| op.family == Family::Mfma && op.inputs == Inputs::F8f6f4;
    if is_f8f6f4_mfma(op) && op.scale_block.is_none() {
        return Vec::new();
    }
    let is_twin =
        |other: &&MatrixOp| is_f8f6f4_mfma(other) && other.shape == op.shape && other.scale_block.is_none();
    let build = |tied| Intrinsic {
        name: format!("{PREFIX}{}{}", op.intrinsic, if tied { ".tied" } else { "" }),
        op,
        params: if op.family == Family::Mfma { mfma_params(op) } else { wmma_params(op) },
        unscaled: MatrixOp::all(op.arch.exemplar()).iter().find(is_twin).filter(|_| is_f8f6f4_mfma(op)),
        tied,
    };
    std::iter::once(build(false)).chain(op.writes_half_registers().then(|| build(true))).collect()
}

/// On CDNA5, LLVM 21 lacks the integers' clamp, and versions after 22 drop the floats' negation.
fn other_spelling(intrinsic: &Intrinsic) -> Option<Intrinsic> {
    let is_dropped = |param: &Param| match param {
        Param::Clamp => true,
        Param::Sign(_) => !intrinsic.op.d.is_integer(),
        _ => false,
    };
    let params: Vec<_> = intrinsic.params.iter().copied().filter(|param| !is_dropped(param)).collect();
    let differs = intrinsic.op.arch == Arch::Cdna5 && params != intrinsic.params;
    differs.then(|| Intrinsic { name: intrinsic.name.clone(), params, ..*intrinsic })
}

fn mfma_params(op: &MatrixOp) -> Vec<Param> {
    use Param::{Abid, Blgp, Cbsz, ScaleByte, Value};
    let rest: &[Param] = match (op.sparse, op.scale_block) {
        (true, _) => &[Value(Role::Index), Cbsz, Abid],
        (false, None) => &[Cbsz, Abid, Blgp],
        (false, Some(_)) => {
            &[Cbsz, Blgp, ScaleByte(0), Value(Role::ScaleA), ScaleByte(1), Value(Role::ScaleB)]
        }
    };
    [&[Role::A, Role::B, Role::C].map(Value), rest].concat()
}

fn wmma_params(op: &MatrixOp) -> Vec<Param> {
    let is_cdna5 = op.arch == Arch::Cdna5;
    let is_integer = op.d.is_integer();
    let input_bits = op.elements(&Modifiers::default())[0].bits();
    let mut params = Vec::new();
    for (i, role) in [Role::A, Role::B].into_iter().enumerate() {
        params.extend((is_integer || (is_cdna5 && input_bits >= 16)).then_some(Param::Sign(i)));
        params.extend((op.inputs == Inputs::F8f6f4).then_some(Param::Format(i)));
        params.push(Param::Value(role));
    }
    params.extend((is_cdna5 && !is_integer && !op.sparse).then_some(Param::SignOfC));
    params.push(Param::Value(Role::C));
    params.extend(op.sparse.then_some(Param::Value(Role::Index)));
    params.extend((!is_cdna5 && !op.sparse && op.d.bits() == 16).then_some(Param::HighHalf));
    if op.scale_block.is_some() {
        for (i, role) in [Role::ScaleA, Role::ScaleB].into_iter().enumerate() {
            params.extend([Param::ScaleRow(i), Param::ScaleFormat(i), Param::Value(role)]);
        }
    }
    let may_be_narrow = op.inputs == Inputs::F8f6f4 || input_bits == 4;
    if is_cdna5 && (op.scale_block.is_some() || !may_be_narrow) {
        params.extend([Param::Reuse(0), Param::Reuse(1)]);
    }
    params.extend(is_integer.then_some(Param::Clamp));
    params
}

impl IrScalar {
    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits,
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
        }
    }
}

impl IrType {
    fn int(bits: u32) -> Self {
        Self { scalar: IrScalar::Int(bits), count: 1 }
    }

    fn mangled(self) -> String {
        let length = if self.count > 1 { format!("v{}", self.count) } else { String::new() };
        let kind = match self.scalar {
            IrScalar::Int(_) => "i",
            IrScalar::BFloat => "bf",
            _ => "f",
        };
        format!("{length}{kind}{}", self.scalar.bits())
    }
}

impl fmt::Display for IrScalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Half => f.write_str("half"),
            Self::BFloat => f.write_str("bfloat"),
            Self::Float => f.write_str("float"),
            Self::Double => f.write_str("double"),
        }
    }
}

impl fmt::Display for IrType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.count == 1 { self.scalar.fmt(f) } else { write!(f, "<{} x {}>", self.count, self.scalar) }
    }
}
