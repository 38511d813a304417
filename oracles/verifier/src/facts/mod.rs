//! What the IR says that the assembly cannot.
//!
//! The compiler may inline any call, so a function's facts cover all that it can reach. They cover
//! nothing else: a function's checks do not depend on unrelated ones that share its file.

mod asm;
mod barriers;
mod lds;
mod undefined;

use rustc_hash::FxHashMap;
use wavecheck_ir::{self as ir, CallGraph, CallingConv, FuncId, Type, TypeId};

pub(crate) use asm::{AsmTemplate, Piece};
pub(crate) use barriers::Published;
pub(crate) use lds::Lds;

use self::lds::LdsUses;
use crate::graph::Graph;

/// The most VGPRs that the C calling convention returns.
const RETURN_VGPRS: u16 = 32;

/// Knowledge of the program that some assembly was compiled from. The default knows nothing. Every
/// fact survives inlining and the other IR passes.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Whether the compiler promises exact register counts on every target, with a count of SGPRs that
    /// covers all that hardware initialises.
    pub counts_every_input: bool,
    /// The index of each definition in `functions`, `asm_templates` and `calls`.
    indices: FxHashMap<String, usize>,
    functions: Vec<FunctionFacts>,
    /// Each function's own.
    asm_templates: Vec<Option<Vec<AsmTemplate>>>,
    calls: Graph,
    /// For a function that the IR lacks, such as a clone that a pass made: it may hold any of the code.
    of_any_function: FunctionFacts,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FunctionFacts {
    pub code: CodeFacts,
    /// Whether hardware launches it, if the IR has it.
    pub is_entry: Option<bool>,
    /// Whether it may run inside a call of itself, if the IR has it.
    pub may_recurse: Option<bool>,
    /// The least occupancy that it asks for.
    pub waves_per_simd: Option<u32>,
    /// The SGPRs and VGPRs that a shader's arguments fill.
    pub shader_inputs: (u32, u32),
    returned_vgprs: Option<u16>,
}

/// The facts that inlining carries from a callee into its caller.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CodeFacts {
    pub undefined: Undefined,
    /// What fences make every barrier publish, if there is a barrier.
    pub published: Option<Published>,
    pub lds: Lds,
    /// Whether a function or a call follows a convention other than C's.
    pub has_unusual_calls: bool,
}

/// Whether the program itself uses undefined values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Undefined {
    #[default]
    Unknown,
    Never,
    Possible,
}

impl Facts {
    pub fn from_ir(module: &ir::Module) -> Self {
        let (ids, definitions): (Vec<_>, Vec<_>) = module.definitions().unzip();
        let (calls, lds) = (call_graph(module, &ids), LdsUses::new(module));
        let nothing = CodeFacts { undefined: Undefined::Never, ..CodeFacts::default() };
        let own = definitions.iter().map(|function| CodeFacts::of(module, function, &lds));
        let code = calls.over_reach(own.chain([nothing]).collect(), CodeFacts::join);
        // A pass that sees every caller of a local function may move an undefined argument into it.
        let callers =
            calls.reversed(|node| definitions.get(node).is_none_or(|function| function.linkage.is_local()));
        let undefined =
            callers.over_reach(code.iter().map(|code| code.undefined).collect(), |a, b| *a.max(b));
        let functions = definitions.iter().zip(&code).zip(undefined).map(|((function, &code), undefined)| {
            FunctionFacts::new(module, function, CodeFacts { undefined, ..code })
        });
        let lds = module.globals.values().map(lds::of_global).max().unwrap_or_default();
        let any_code = code.iter().fold(CodeFacts { lds, ..nothing }, |all, code| all.join(code));
        Self {
            counts_every_input: false,
            indices: definitions.iter().map(|function| function.name.clone()).zip(0..).collect(),
            functions: functions.collect(),
            asm_templates: definitions.iter().map(|function| asm::templates(function)).collect(),
            calls,
            of_any_function: FunctionFacts { code: any_code, ..FunctionFacts::default() },
        }
    }

    /// The facts of the function that has this name in assembly, where a private one gets a prefix.
    pub(crate) fn of(&self, name: &str) -> FunctionFacts {
        self.index(name).map_or(self.of_any_function, |index| self.functions[index])
    }

    /// The inline asm that a function may hold. There is none if one cannot be described, as the text
    /// that it becomes might then be taken for another's.
    pub(crate) fn asm_templates(&self, name: &str) -> Vec<&AsmTemplate> {
        let reach = match self.index(name) {
            Some(index) => self.calls.reach(index),
            None => (0..self.functions.len()).collect(),
        };
        let own = reach.into_iter().filter_map(|function| self.asm_templates.get(function));
        own.map(Option::as_ref).collect::<Option<Vec<_>>>().into_iter().flatten().flatten().collect()
    }

    fn index(&self, name: &str) -> Option<usize> {
        self.indices.get(name).or_else(|| self.indices.get(name.strip_prefix(".L")?)).copied()
    }
}

/// The calls between these definitions. One more node stands for the target of an indirect call, and
/// leads to every function whose address is taken.
fn call_graph(module: &ir::Module, ids: &[FuncId]) -> Graph {
    let graph = CallGraph::new(module);
    let nodes: FxHashMap<FuncId, usize> = ids.iter().copied().zip(0..).collect();
    let callees = |&id: &FuncId| {
        let direct = graph.callees(id).iter().map(|callee| nodes[callee]);
        direct.chain(graph.calls_indirectly(id).then_some(ids.len())).collect()
    };
    let taken = (0..ids.len()).filter(|&node| graph.is_address_taken(ids[node])).collect();
    Graph::new(ids.iter().map(callees).chain([taken]).collect())
}

impl CodeFacts {
    /// Those of a function's own instructions.
    fn of(module: &ir::Module, function: &ir::Function, lds: &LdsUses) -> Self {
        let is_usual = |convention: CallingConv| {
            convention.is_entry()
                || matches!(convention, CallingConv::C | CallingConv::Fast | CallingConv::Cold)
        };
        // These intrinsics call their first argument, each by a convention of its own.
        let calls_argument =
            |name: &str| name.contains("amdgcn.cs.chain") || name.contains("amdgcn.call.whole.wave");
        let is_unusual = |call: &ir::Call| {
            !is_usual(call.calling_conv) || module.intrinsic(call).is_some_and(calls_argument)
        };
        Self {
            undefined: if undefined::may_matter(module, function) {
                Undefined::Possible
            } else {
                Undefined::Never
            },
            published: barriers::published(module, function),
            lds: lds.of_function(function),
            has_unusual_calls: !is_usual(function.calling_conv)
                || function.calls().any(|(_, call)| is_unusual(call)),
        }
    }

    fn join(&self, other: &Self) -> Self {
        Self {
            undefined: self.undefined.max(other.undefined),
            published: self.published.into_iter().chain(other.published).min(),
            lds: self.lds.max(other.lds),
            has_unusual_calls: self.has_unusual_calls || other.has_unusual_calls,
        }
    }
}

impl FunctionFacts {
    fn new(module: &ir::Module, function: &ir::Function, code: CodeFacts) -> Self {
        // Each argument takes at least its whole dwords. A pixel shader's are dropped if unused.
        let inputs = |inreg: bool| {
            let params = function.params.iter().filter(|param| param.attrs.has("inreg") == inreg);
            params.map(|param| module.types.bits(param.ty).div_ceil(32).min(1 << 10) as u32).sum()
        };
        let waves = function.attrs.int_pair("amdgpu-waves-per-eu");
        let vgpr_inputs = if function.calling_conv == CallingConv::AmdgpuPs { 0 } else { inputs(false) };
        Self {
            code,
            is_entry: Some(function.calling_conv.is_entry()),
            may_recurse: Some(!function.attrs.has("norecurse")),
            waves_per_simd: waves
                .filter(|&(least, most)| most.is_none_or(|most| least <= most))
                .map(|(least, _)| least),
            shader_inputs: if function.calling_conv.is_shader() {
                (inputs(true), vgpr_inputs)
            } else {
                (0, 0)
            },
            returned_vgprs: Some(most_registers(module, function.ret).min(RETURN_VGPRS.into()) as u16),
        }
    }

    /// How many VGPRs, at most, hold its result.
    pub fn returned_vgprs(&self) -> u16 {
        self.returned_vgprs.unwrap_or(RETURN_VGPRS)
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
