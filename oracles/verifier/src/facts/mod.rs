//! What the IR says that the assembly cannot.

mod asm;
mod barriers;
mod undefined;

use rustc_hash::FxHashMap;
use wavecheck_ir::{self as ir, AddrSpace, CallingConv, Type, TypeId};

pub(crate) use asm::{AsmTemplate, Piece};
pub(crate) use barriers::Published;

/// The most VGPRs that the C calling convention returns.
const RETURN_VGPRS: u16 = 32;

/// Knowledge of the program that some assembly was compiled from. The default knows nothing. Every
/// fact survives inlining and the other IR passes.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Whether the compiler promises that a kernel's SGPR count covers all that hardware initialises.
    pub counts_every_input: bool,
    pub(crate) undefined: Undefined,
    /// What fences make every barrier of the module publish.
    pub(crate) published: Published,
    /// Whether no LDS is sized at launch.
    pub(crate) lds_is_static: bool,
    pub(crate) asm_templates: Vec<AsmTemplate>,
    has_unusual_calls: bool,
    functions: FxHashMap<String, FunctionFacts>,
}

/// Whether the program itself uses undefined values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Undefined {
    #[default]
    Unknown,
    Never,
    Possible,
}

#[derive(Clone, Debug)]
struct FunctionFacts {
    returned_vgprs: u16,
    waves_per_simd: Option<u32>,
    /// The SGPRs and VGPRs that a shader's arguments fill.
    shader_inputs: (u32, u32),
}

impl Facts {
    pub fn from_ir(module: &ir::Module) -> Self {
        let is_usual = |convention: CallingConv| {
            convention.is_entry()
                || matches!(convention, CallingConv::C | CallingConv::Fast | CallingConv::Cold)
        };
        let has_unusual_calls = module.functions.values().any(|function| {
            !is_usual(function.calling_conv) || function.calls().any(|(_, call)| !is_usual(call.calling_conv))
        });
        let is_dynamic_lds =
            |global: &ir::Global| global.addr_space == AddrSpace::LOCAL && global.initializer.is_none();
        let takes_lds = |function: &ir::Function| {
            function.params.iter().any(|param| module.types.addr_space(param.ty) == Some(AddrSpace::LOCAL))
        };
        let has_lds = module.globals.values().any(|global| global.addr_space == AddrSpace::LOCAL);
        Self {
            counts_every_input: false,
            undefined: if undefined::may_matter(module) { Undefined::Possible } else { Undefined::Never },
            published: barriers::published(module),
            lds_is_static: has_lds
                && !module.globals.values().any(is_dynamic_lds)
                && !module.kernels().any(|(_, kernel)| takes_lds(kernel)),
            asm_templates: asm::templates(module),
            has_unusual_calls,
            functions: module
                .definitions()
                .map(|(_, function)| (function.name.clone(), FunctionFacts::new(module, function)))
                .collect(),
        }
    }

    /// Whether, as far as is known, every call follows the C calling convention.
    pub(crate) fn has_usual_calls(&self) -> bool {
        !self.has_unusual_calls
    }

    /// How many VGPRs, at most, hold a function's result.
    pub(crate) fn returned_vgprs(&self, function: &str) -> u16 {
        self.functions.get(function).map_or(RETURN_VGPRS, |function| function.returned_vgprs)
    }

    /// The least occupancy that a kernel asks for.
    pub(crate) fn waves_per_simd(&self, kernel: &str) -> Option<u32> {
        self.functions.get(kernel)?.waves_per_simd
    }

    pub(crate) fn shader_inputs(&self, shader: &str) -> (u32, u32) {
        self.functions.get(shader).map_or((0, 0), |function| function.shader_inputs)
    }
}

impl FunctionFacts {
    fn new(module: &ir::Module, function: &ir::Function) -> Self {
        // Each argument takes at least its whole dwords. A pixel shader's are dropped if unused.
        let inputs = |inreg: bool| {
            let params = function.params.iter().filter(|param| param.attrs.has("inreg") == inreg);
            params.map(|param| module.types.bits(param.ty).div_ceil(32).min(1 << 10) as u32).sum()
        };
        let waves = function.attrs.int_pair("amdgpu-waves-per-eu");
        let vgpr_inputs = if function.calling_conv == CallingConv::AmdgpuPs { 0 } else { inputs(false) };
        Self {
            returned_vgprs: most_registers(module, function.ret).min(RETURN_VGPRS.into()) as u16,
            waves_per_simd: waves
                .filter(|&(least, most)| most.is_none_or(|most| least <= most))
                .map(|(least, _)| least),
            shader_inputs: if function.calling_conv.is_shader() {
                (inputs(true), vgpr_inputs)
            } else {
                (0, 0)
            },
        }
    }
}

/// The registers that a value takes if none of its scalars share one.
fn most_registers(module: &ir::Module, ty: TypeId) -> u64 {
    match &module[ty] {
        Type::Void => 0,
        Type::Vector { len, element } => most_registers(module, *element).saturating_mul((*len).into()),
        Type::Array { len, element } => most_registers(module, *element).saturating_mul(*len),
        Type::Struct(fields) => {
            fields.fields.iter().map(|&field| most_registers(module, field)).fold(0, u64::saturating_add)
        }
        _ => module.types.bits(ty).div_ceil(32).next_power_of_two(),
    }
}
