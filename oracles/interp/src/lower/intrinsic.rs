//! Intrinsics: the dispatch by name, and those that need no module of their own.

use smallvec::smallvec;
use wavecheck_ir::{self as ir, BinaryOp, InstId, TypeId};
use wavecheck_isa::matrix::Intrinsic;

use super::float::{Written, mode_field};
use super::{Lowered, Lowerer, Slots, unsupported};
use crate::code::{Op, Query, Rule, Slot};
use crate::exec::NamedBarrier;
use crate::format::Format;
use crate::memory::address::Window;
use crate::scalar::{Flags, Function, MAX_OPERANDS, amdgcn, float, int, pointer};
use crate::value::{Scalar, Space, Value};

/// Hints, which change no result. A name that ends in a dot stands for a family.
const HINTS: &[&str] = &[
    "amdgcn.asyncmark",
    "amdgcn.buffer.wbinvl1",
    "amdgcn.buffer.wbinvl1.",
    "amdgcn.flat.prefetch",
    "amdgcn.global.prefetch",
    "amdgcn.iglp.opt",
    "amdgcn.s.buffer.prefetch.data",
    "amdgcn.s.dcache.",
    "amdgcn.s.decperflevel",
    "amdgcn.s.incperflevel",
    "amdgcn.s.nop",
    "amdgcn.s.prefetch.data",
    "amdgcn.s.setprio",
    "amdgcn.s.setprio.",
    "amdgcn.s.sleep",
    "amdgcn.s.sleep.",
    "amdgcn.s.ttracedata",
    "amdgcn.s.ttracedata.",
    "amdgcn.sched.",
    "dbg.",
    "donothing",
    // Lanes run in step, and rejoin as early as they can, which is what any use of these tokens allows.
    "experimental.convergence.",
    "fake.use",
    "invariant.",
    "prefetch",
    "pseudoprobe",
    "sideeffect",
    "var.annotation",
];

/// Intrinsics that return their first argument.
const IDENTITIES: &[&str] = &[
    "annotation",
    "expect",
    "expect.with.probability",
    "launder.invariant.group",
    "ptr.annotation",
    "ssa.copy",
    "strip.invariant.group",
];

/// Intrinsics whose result is the machine's or the compiler's business.
const UNKNOWABLE: &[&str] = &[
    "amdgcn.dead",
    "amdgcn.dispatch.id",
    "amdgcn.groupstaticsize",
    "amdgcn.s.getpc",
    "amdgcn.s.getreg",
    "amdgcn.s.memrealtime",
    "amdgcn.s.memtime",
    "is.constant",
    "objectsize",
    "readcyclecounter",
    "readsteadycounter",
];

/// A call of an intrinsic.
pub(super) struct Site<'a> {
    pub id: InstId,
    /// Without `llvm.` and overloaded types.
    pub name: &'a str,
    pub inst: &'a ir::Inst,
    pub args: &'a [Slots],
}

impl Site<'_> {
    pub fn arg(&self, index: usize) -> Lowered<&Slots> {
        self.args.get(index).filter(|slots| !slots.is_empty()).map_or_else(|| self.malformed(), Ok)
    }

    pub fn scalar(&self, index: usize) -> Lowered<Slot> {
        if let [slot] = self.arg(index)?[..] { Ok(slot) } else { self.malformed() }
    }

    pub fn malformed<T>(&self) -> Lowered<T> {
        unsupported(format!("`llvm.{}` with these arguments", self.name))
    }
}

/// The result of a call, or `None` if the intrinsic is not of the family asked.
pub(super) type Found = Lowered<Option<Slots>>;

impl<'m> Lowerer<'m> {
    pub(super) fn intrinsic(&mut self, name: &str, id: InstId, args: &[Slots]) -> Lowered<Slots> {
        if ir::known_intrinsic(name).is_none() {
            return unsupported(format!("`{name}`"));
        }
        let site = Site { id, name: &name["llvm.".len()..], inst: &self.scope.function[id], args };
        let families: &[fn(&mut Self, &Site) -> Found] = match site.name.starts_with("amdgcn.") {
            _ if Intrinsic::is_matrix_name(name) => &[Self::matrix_intrinsic],
            true => &[
                Self::graphics_intrinsic,
                Self::mode_intrinsic,
                Self::cdna5_intrinsic,
                Self::wave_intrinsic,
                Self::lane_intrinsic,
                Self::small_float_intrinsic,
                Self::alu_intrinsic,
                Self::buffer_intrinsic,
                Self::inert_intrinsic,
            ],
            false => &[
                Self::arithmetic_intrinsic,
                Self::constrained_intrinsic,
                Self::reduction,
                Self::effect_intrinsic,
                Self::masked_intrinsic,
                Self::inert_intrinsic,
            ],
        };
        for family in families {
            if let Some(result) = family(self, &site)? {
                let types = self.leaves(site.inst.ty)?;
                let is_well_typed = result.iter().map(|slot| slot.ty).eq(types.iter().map(|&(ty, _)| ty));
                if !is_well_typed {
                    return site.malformed();
                }
                // Arithmetic has seen to its flags, but `readlane` or a load can have them too.
                let has_flags = site.inst.flags.intersects(ir::Flags::FAST);
                return Ok(if has_flags { self.apply_fast_math(&result, site.inst.flags) } else { result });
            }
        }
        unsupported(format!("`{name}`"))
    }

    /// An argument that must be a constant.
    pub(super) fn immediate(&self, site: &Site, index: usize) -> Lowered<u128> {
        self.known_bits(site.scalar(index)?).map_or_else(|| site.malformed(), Ok)
    }

    fn inert_intrinsic(&mut self, site: &Site) -> Found {
        let is_hint =
            |hint: &&str| site.name == *hint || (hint.ends_with('.') && site.name.starts_with(hint));
        if HINTS.iter().any(is_hint) || UNKNOWABLE.contains(&site.name) {
            return self.filled(site.inst.ty, Value::UNDEF).map(Some);
        }
        IDENTITIES.contains(&site.name).then(|| site.arg(0).cloned()).transpose()
    }

    fn effect_intrinsic(&mut self, site: &Site) -> Found {
        match site.name {
            "assume" => self.require(site.scalar(0)?, Rule::True, "an `llvm.assume` is false"),
            "trap" | "ubsantrap" => self.undefined_behaviour("the kernel traps"),
            "experimental.noalias.scope.decl" => self.emit(Op::RenewScopes),
            "debugtrap" | "set.rounding" => {}
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
                let (to, from, length) = (site.scalar(0)?, site.scalar(1)?, site.scalar(2)?);
                self.emit(Op::Transfer { to, from, length, may_overlap: site.name == "memmove" });
            }
            // LLVM 21 and older pass a size first.
            "lifetime.start" | "lifetime.end" => {
                let pointer = site.scalar(site.args.len().saturating_sub(1))?;
                self.emit(Op::Lifetime { pointer, starts: site.name == "lifetime.start" });
            }
            "stacksave" => {
                let address = self.query(Query::NextAlloca);
                return Ok(Some(smallvec![self.resize(address, self.element_type(site.inst.ty)?)]));
            }
            "stackrestore" => self.emit(Op::StackRestore(site.scalar(0)?)),
            _ => return Ok(None),
        }
        Ok(Some(Slots::new()))
    }

    pub(super) fn arithmetic_intrinsic(&mut self, site: &Site) -> Found {
        let (written, ty) = (Written::on(self.module, site.inst), site.inst.ty);
        let result = if let Some((function, flags)) = int::intrinsic(site.name) {
            self.map_intrinsic(site, function, flags, ty)?
        } else if matches!(site.name, "fma" | "fmuladd") {
            let (operands, element) = ([site.arg(0)?, site.arg(1)?, site.arg(2)?], self.element_type(ty)?);
            if operands.iter().copied().flatten().any(|slot| slot.ty != element) {
                return site.malformed();
            }
            let may_split = site.name == "fmuladd";
            self.each(&operands.map(Slots::clone), |this, s| {
                this.multiply_add(written, may_split, [s[0], s[1], s[2]])
            })?
        } else if let Some(function) = float::intrinsic(site.name) {
            let result = self.map_intrinsic(site, function, self.intrinsic_flags(site.name, written), ty)?;
            let operands = [&[result], site.args].concat();
            self.each(&operands, |this, s| {
                let result = this.with_intrinsic_error(s[0], site.name, written, &s[1..]);
                this.note_intrinsic(site.name, written, result, &s[1..])
            })?
        } else if site.name == "arithmetic.fence" {
            site.arg(0)?.iter().map(|&value| self.arithmetic_fence(value)).collect()
        } else if let Some(pair) = int::with_overflow(site.name).or_else(|| float::pair(site.name)) {
            let mut result = Slots::new();
            for (index, function) in (0..).zip(pair) {
                let Some(member) = self.module.types.member(ty, index) else { return site.malformed() };
                let flags = if site.name.ends_with("overflow") {
                    Flags::empty()
                } else {
                    self.intrinsic_flags(site.name, written)
                };
                let operands = [self.map_intrinsic(site, function, flags, member)?, site.arg(0)?.clone()];
                result.extend(self.each(&operands, |this, s| {
                    this.with_intrinsic_error(s[0], site.name, written, &s[1..])
                })?);
            }
            result
        } else if site.name == "ptrmask" {
            self.map_intrinsic(site, pointer::MASK, Flags::empty(), ty)?
        } else {
            return Ok(None);
        };
        Ok(Some(result))
    }

    fn map_intrinsic(&mut self, site: &Site, function: Function, flags: Flags, ty: TypeId) -> Lowered<Slots> {
        let ty = self.element_type(ty)?;
        // A kernel takes for granted what only the validation of instructions ensures.
        let misfits = function.kernel.is_some() && site.args.iter().flatten().any(|slot| slot.ty != ty);
        if site.args.len() > MAX_OPERANDS || misfits {
            return site.malformed();
        }
        self.each(site.args, |this, scalars| this.compute(function, flags, ty, scalars))
    }

    fn reduction(&mut self, site: &Site) -> Found {
        let Some(name) = site.name.strip_prefix("vector.reduce.") else { return Ok(None) };
        let (terms, ty) = (site.args.concat(), site.arg(0)?[0].ty);
        if terms.iter().any(|term| term.ty != ty) {
            return site.malformed();
        }
        let (terms, written) = (terms.into_iter(), Written::on(self.module, site.inst));
        let float_flags = self.float_flags(written.flags);
        let Some((function, flags)) = (match name {
            "fadd" | "fmul" => {
                let op = if name == "fadd" { BinaryOp::FAdd } else { BinaryOp::FMul };
                let result = terms.reduce(|all, term| self.float_binary(op, written, all, term));
                return Ok(Some(result.into_iter().collect()));
            }
            "fmax" => Some((float::MAXNUM, float_flags)),
            "fmin" => Some((float::MINNUM, float_flags)),
            "fmaximum" => Some((float::MAXIMUM, float_flags)),
            "fminimum" => Some((float::MINIMUM, float_flags)),
            _ => int::associative(name),
        }) else {
            return Ok(None);
        };
        let result = terms.reduce(|all, term| self.compute(function, flags, ty, &[all, term]));
        Ok(Some(result.into_iter().collect()))
    }

    /// Intrinsics that are one instruction within a lane.
    fn alu_intrinsic(&mut self, site: &Site) -> Found {
        let name = &site.name["amdgcn.".len()..];
        let Some(function) = amdgcn::intrinsic(name) else { return Ok(None) };
        let operands = site.args.iter().map(|arg| self.packed(arg)).collect::<Lowered<Vec<_>>>()?;
        let ty = match (self.module.types.vector_len(site.inst.ty), self.module.types.bits(site.inst.ty)) {
            _ if !(1..=MAX_OPERANDS).contains(&operands.len()) => return site.malformed(),
            (None, _) => self.element_type(site.inst.ty)?,
            (Some(_), bits @ ..=128) => Scalar::Int(bits as u8),
            (Some(_), _) => return site.malformed(),
        };
        if name.starts_with("s.") {
            self.require_uniform(&operands, "the operand of a scalar intrinsic is divergent");
        }
        let flags = match name {
            "class" => self.class_flags(),
            // These flush denormals in any mode, but LLVM's folds of them do not.
            "fma.legacy" | "cubeid" | "cubesc" | "cubetc" | "cubema" => {
                self.float_flags(site.inst.flags) | Flags::FLUSH
            }
            "rcp" | "rsq" | "sqrt" | "exp2" | "log" if ty == Scalar::Float(Format::Single) => {
                self.float_flags(site.inst.flags) | Flags::FLUSH
            }
            _ => self.float_flags(site.inst.flags),
        };
        let result = self.compute(function, flags, ty, &operands);
        let result = self.with_instruction_error(result, name, site.inst.flags, &operands);
        self.reinterpret(&[result], site.inst.ty).map(Some)
    }

    /// Intrinsics about the wave and its place in the launch.
    fn wave_intrinsic(&mut self, site: &Site) -> Found {
        let name = &site.name["amdgcn.".len()..];
        let axis =
            |prefix: &str| ["x", "y", "z"].iter().position(|&axis| name.strip_prefix(prefix) == Some(axis));
        let query =
            axis("workitem.id.").map(Query::WorkitemId).or(axis("workgroup.id.").map(Query::WorkgroupId));
        let global = Scalar::Pointer(Space::Global);
        let result = match (name, query) {
            (_, Some(query)) => self.query(query),
            ("wave.id", _) => self.query(Query::WaveId),
            ("wavefrontsize", _) => self.number(Scalar::I32, self.code.machine.lanes()),
            ("dispatch.ptr", _) => self.number(global, Window::DISPATCH.base()),
            ("queue.ptr", _) => self.number(global, Window::QUEUE.base()),
            ("kernarg.segment.ptr", _) if !has_kernarg_segment(self.scope.function) => self.number(global, 0),
            ("kernarg.segment.ptr", _) => self.number(global, Window::KERNARG.base()),
            ("implicitarg.ptr", _)
                if self.module.int_flag("amdhsa_code_object_version").is_some_and(|v| v < 500) =>
            {
                return unsupported("the hidden arguments of code object version 4");
            }
            ("implicitarg.ptr", _) => {
                self.number(global, Window::KERNARG.base() + self.code.hidden_argument_offset() as u64)
            }
            ("s.setreg", _) if mode_field(self.immediate(site, 0)?).is_some() => {
                return Ok(Some(Slots::new()));
            }
            ("pin.vgpr" | "pin.agpr", _) => return self.pin(site).map(Some),
            _ => return self.synchronization(site, name),
        };
        Ok(Some(smallvec![result]))
    }

    fn synchronization(&mut self, site: &Site, name: &str) -> Found {
        let (signals, waits) = match name {
            "s.barrier" => (true, true),
            "s.barrier.init" | "s.barrier.join" | "s.barrier.signal.var" => {
                self.require_uniform(&site.args.concat(), "a named barrier is divergent");
                let barrier = site.scalar(0)?;
                self.emit(Op::NamedBarrier(match name {
                    "s.barrier.join" => NamedBarrier::Join(barrier),
                    "s.barrier.init" => NamedBarrier::Init { barrier, members: site.scalar(1)? },
                    _ => NamedBarrier::Signal { barrier, members: site.scalar(1)? },
                }));
                (name == "s.barrier.signal.var", false)
            }
            // Any positive number stands for the barrier that the wave has joined.
            "s.barrier.wait" if self.immediate(site, 0)? as i16 > 0 => {
                self.emit(Op::NamedBarrier(NamedBarrier::Wait));
                (false, true)
            }
            "s.barrier.signal" | "s.barrier.wait"
                if self.immediate(site, 0)? != site.scalar(0)?.ty.mask() =>
            {
                return unsupported("the barriers of traps");
            }
            "s.barrier.signal" => (true, false),
            "s.barrier.wait" => (false, true),
            "endpgm" => {
                self.emit(Op::EndProgram);
                (false, false)
            }
            // Transfers complete at once here, so a wait only orders the wave's own accesses.
            "wave.barrier" | "s.waitcnt" | "wait.asyncmark" => (false, false),
            _ if name.starts_with("s.wait.") => (false, false),
            _ => return Ok(None),
        };
        self.emit(Op::Fence);
        if signals {
            self.emit(Op::BarrierSignal);
        }
        if waits {
            self.emit(Op::BarrierWait);
        }
        Ok(Some(Slots::new()))
    }

    fn pin(&mut self, site: &Site) -> Lowered<Slots> {
        if self.pin_numbers.is_empty() {
            let module = self.module;
            let calls =
                module.definitions().flat_map(|(id, function)| function.calls().map(move |call| (id, call)));
            let pins = calls.filter(|(_, (_, call))| {
                module.intrinsic(call).is_some_and(|name| name.starts_with("llvm.amdgcn.pin."))
            });
            self.pin_numbers.extend(pins.map(|(function, (inst, _))| (function, inst)).zip(0..));
        }
        let value = site.arg(0)?;
        // A pointer to LDS or the stack has other bits in the compiled code.
        let bits: Slots = value.iter().map(|&slot| self.register_bits(slot)).collect();
        let (number, dwords) = (self.pin_numbers[&(self.scope.id, site.id)], self.dwords(&bits));
        self.emit(Op::Pin { number, dwords: dwords.into_boxed_slice() });
        Ok(value.clone())
    }

    /// A scalar as the compiled code holds it.
    pub(super) fn register_bits(&mut self, slot: Slot) -> Slot {
        match slot.ty {
            Scalar::Pointer(_) => self.compute(pointer::TO_INT, Flags::empty(), slot.ty.as_int(), &[slot]),
            _ => slot,
        }
    }
}

/// Only a kernel has one, and only if it has arguments of its own or hidden ones.
fn has_kernarg_segment(function: &wavecheck_ir::Function) -> bool {
    function.is_kernel() && !(function.params.is_empty() && function.attrs.has("amdgpu-no-implicitarg-ptr"))
}
