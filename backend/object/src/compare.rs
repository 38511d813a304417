//! Holds a code object to the assembly that its compiler printed.
//!
//! Both are parsed first, so spelling does not count. Where they are the same, one verdict serves for both.
//! Where they are not, that proves nothing yet: the object has to be judged by itself.

use rustc_hash::FxHashMap;
use wavecheck_isa::{
    Control, Encoding, Function, Half, Inst, Kernel, KernelDescriptor, Modifiers, Module, Opcode, Operand,
    Reg, Ty,
};

/// The first place in a function where the object is not what was printed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub function: String,
    pub printed_line: u32,
    /// The line of the listing, unless the object lacks the function.
    pub object_line: Option<u32>,
}

/// Compares each function's instructions, and each kernel's descriptor and metadata.
pub fn differences(printed: &Module, object: &Module) -> Vec<Difference> {
    // A function with private linkage has no symbol, so those are paired in order.
    let has_code = |function: &&Function| !function.insts.is_empty();
    let mut nameless = object.functions.iter().filter(has_code).filter(|it| it.name.starts_with(".L"));
    let mut comparer = Comparer { printed, object, partners: FxHashMap::default() };
    let mut pairs = Vec::new();
    for function in printed.functions.iter().filter(has_code) {
        let named = object.function_named(&function.name).map(|index| &object.functions[index]);
        let partner = named.or_else(|| function.name.starts_with(".L").then(|| nameless.next()).flatten());
        pairs.push((function, partner, partner.map(|partner| comparer.pair_up(function, partner))));
    }
    let differences = pairs.into_iter().filter_map(|(function, partner, pairing)| {
        let (printed_line, object_line) = match partner.zip(pairing) {
            Some((partner, pairing)) => {
                let (printed, object) = comparer.first_difference(function, partner, &pairing)?;
                (printed, Some(object))
            }
            None => (function.line, None),
        };
        Some(Difference { function: function.name.clone(), printed_line, object_line })
    });
    differences.collect()
}

/// Each printed instruction beside the object's, by their indices. At the end, one may run out first.
type Pairing = Vec<(Option<usize>, Option<usize>)>;

struct Comparer<'a> {
    printed: &'a Module,
    object: &'a Module,
    /// For each of the object's instructions, the printed one that it stands for, or that it is padding before.
    partners: FxHashMap<usize, usize>,
}

impl Comparer<'_> {
    fn pair_up(&mut self, function: &Function, partner: &Function) -> Pairing {
        let (printed, object) = (self.printed, self.object);
        let (mut pairing, mut theirs) = (Pairing::new(), partner.insts.clone().peekable());
        for own in function.insts.clone().filter(|&index| is_encoded(&printed.insts[index])) {
            // `.p2align` and `.fill` in the text are instructions in the object.
            let is_extra =
                |&index: &usize| is_padding(&object.insts[index]) && !is_padding(&printed.insts[own]);
            while let Some(padding) = theirs.next_if(is_extra) {
                self.partners.insert(padding, own);
            }
            let other = theirs.next();
            self.partners.extend(other.map(|other| (other, own)));
            pairing.push((Some(own), other));
        }
        pairing
            .extend(theirs.find(|&index| !is_padding(&object.insts[index])).map(|extra| (None, Some(extra))));
        pairing
    }

    /// The lines of both.
    fn first_difference(
        &self,
        function: &Function,
        partner: &Function,
        pairing: &Pairing,
    ) -> Option<(u32, u32)> {
        let differs =
            |pair: &&(Option<usize>, Option<usize>)| pair.0.zip(pair.1).is_none_or(|(a, b)| !self.same(a, b));
        if let Some(&(own, other)) = pairing.iter().find(differs) {
            let line = |module: &Module, index: Option<usize>, function: &Function| {
                module.insts[index.unwrap_or(function.insts.end - 1)].line
            };
            let object_line =
                if partner.insts.is_empty() { partner.line } else { line(self.object, other, partner) };
            return Some((line(self.printed, own, function), object_line));
        }
        let own = self.printed.kernel(&function.name)?;
        match self.object.kernel(&partner.name) {
            Some(other) => (!self.same_kernel(own, other)).then_some((own.line, other.line)),
            None => Some((own.line, partner.line)),
        }
    }

    fn same(&self, own: usize, other: usize) -> bool {
        let (own, other) = (&self.printed.insts[own], &self.object.insts[other]);
        let mut operands = own.operands.iter().zip(&other.operands).enumerate();
        own.opcode == other.opcode
            && own.opcode != Opcode::Unknown
            && modifiers(own) == modifiers(other)
            && operands.all(|(index, (&a, &b))| self.same_operand(a, b, significant_bits(own, index)))
    }

    fn same_operand(&self, own: Operand, other: Operand, significant: i64) -> bool {
        match (own, other) {
            // Without true16 the text names a whole register where the decoder names its low half.
            (Operand::Reg(own), Operand::Reg(other)) => {
                let whole = |reg: Reg| Reg { half: reg.half.filter(|&half| half == Half::Hi), ..reg };
                whole(own) == whole(other)
            }
            (Operand::Expr(own), Operand::Expr(other)) => {
                let (own, other) = (&self.printed.exprs[own], &self.object.exprs[other]);
                match (own.target, other.target) {
                    (Some(own), Some(other)) => self.same_target(own, other),
                    // The two lay out their data differently, and only a global's name survives in the object.
                    (None, None) => own.symbol == other.symbol || own.symbol.starts_with(".L"),
                    _ => false,
                }
            }
            _ => match (self.printed.constant(own), self.object.constant(other)) {
                (Some(own), Some(other)) => (own ^ other) & significant == 0,
                _ => own == other,
            },
        }
    }

    /// Whether two labels are before the same instruction. A label at a function's end is before none of its own.
    fn same_target(&self, own: usize, other: usize) -> bool {
        let next = (own..self.printed.insts.len()).find(|&index| is_encoded(&self.printed.insts[index]));
        let ends_function = |module: &Module, index| module.functions.iter().any(|it| it.insts.end == index);
        self.partners.get(&other).copied() == next
            || ends_function(self.printed, own) && ends_function(self.object, other)
    }

    fn same_kernel(&self, own: &Kernel, other: &Kernel) -> bool {
        let (machine, written) = (self.printed.machine, &own.descriptor);
        // The object has register counts only in blocks, and does not say which special SGPRs they include.
        // It is read as if they included VCC.
        let sgprs = other.descriptor.next_free_sgpr;
        let needed = written.next_free_sgpr.saturating_sub(if written.reserve_vcc { 0 } else { 2 });
        let rounded = KernelDescriptor {
            next_free_vgpr: written.rounded_vgprs(machine),
            next_free_sgpr: needed.max(sgprs),
            reserve_vcc: other.descriptor.reserve_vcc,
            reserve_flat_scratch: other.descriptor.reserve_flat_scratch,
            ..written.clone()
        };
        rounded == other.descriptor && own.metadata == other.metadata
    }
}

/// Probes and marks of pins are comments.
fn is_encoded(inst: &Inst) -> bool {
    !matches!(inst.opcode, Opcode::Probe | Opcode::PinMark)
}

fn is_padding(inst: &Inst) -> bool {
    match inst.opcode {
        Opcode::Control(Control::Nop) => inst.operands[0] == Operand::Imm(0),
        opcode => opcode == Opcode::Control(Control::CodeEnd),
    }
}

/// The modifiers, without what the text may leave to the assembler.
fn modifiers(inst: &Inst) -> Modifiers {
    let is_dual = matches!(inst.mods.encoding, Encoding::DualX | Encoding::DualY);
    let encoding = if is_dual { inst.mods.encoding } else { Encoding::Auto };
    let sources = (1 << inst.sources().len().min(3)) - 1;
    // The decoder repeats in `op_sel` which halves the operands name.
    let names_halves =
        inst.operands.iter().any(|operand| operand.reg().is_some_and(|reg| reg.half.is_some()));
    let op_sel = if names_halves { 0 } else { inst.mods.op_sel };
    Modifiers { encoding, op_sel, op_sel_hi: Some(inst.op_sel_hi() & sources), ..inst.mods }
}

fn significant_bits(inst: &Inst, operand: usize) -> i64 {
    match inst.operand_type(operand) {
        // The text of a list of counters leaves out the bits between them.
        Ty::Imm if inst.opcode == Control::WaitAlu.into() => 0xff1f,
        Ty::Imm if matches!(inst.opcode, Opcode::Control(_)) => 0xffff,
        Ty::B16 | Ty::I16 | Ty::U16 | Ty::F16 | Ty::Bf16 | Ty::Label => 0xffff,
        Ty::B64 | Ty::I64 | Ty::U64 | Ty::F64 | Ty::Mask => -1,
        _ => 0xffff_ffff,
    }
}
