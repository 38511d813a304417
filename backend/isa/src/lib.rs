//! AMDGPU targets, opcodes and assembly text.
//!
//! Internal to wavecheck: this API may change in any release.

pub mod budget;
mod descriptor;
mod encoding;
pub mod export;
mod inst;
pub mod matrix;
mod metadata;
mod modifiers;
mod module;
mod occupancy;
mod opcode;
mod parse;
mod print;
pub mod probe;
mod reg;
mod target;
mod wait;

pub use descriptor::{KernelDescriptor, SgprInput};
pub use encoding::InvalidInst;
pub use inst::{Expr, ExprId, Exprs, Inst, Operand, Source};
pub use metadata::{KernelArg, KernelMetadata, PalStage};
pub use modifiers::{Dpp, DppControl, Encoding, Flags, Modifiers, Omod, Scope, Sdwa, Select, Unused};
pub use module::{AsmRegion, Function, Kernel, Label, Loc, Module, Segment, Unknown};
pub use occupancy::{Resources, occupancy, total_vgprs, waves_per_simd};
pub use opcode::{
    Accepts, Access, Atomic, AtomicOp, Compare, Cond, Control, Format, Implicit, LdsCopy, LdsPair, MatrixId,
    Mem, Opcode, OpcodeInfo, OperandSpec, PairOp, Role, Salu, Scale, ScaledCvt, Space, Traits, Transfer, Ty,
    Unit, VCvt, VFloat, VInt, VLane, VPacked, Width,
};
pub use parse::{ParseError, declared_target, parse, parse_body, parse_for};
pub use reg::{Half, Reg, RegFile};
pub use target::{
    Agprs, Arch, Errata, Features, Generation, Machine, Target, TargetFacts, TargetSet, UnknownTarget, Wave,
};
pub use wait::{Counter, Waits};
