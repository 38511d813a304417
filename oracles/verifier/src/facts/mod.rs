//! What the IR says that the assembly cannot.
//!
//! The compiler may inline any call, so a function's facts cover all that it can reach. They cover
//! nothing else: a function's checks do not depend on unrelated ones that share its file.

mod asm;
mod lds;
pub(crate) mod ordering;
mod undefined;

use rustc_hash::FxHashMap;
use wavecheck_ir::{self as ir, CallGraph, CallingConv, FuncId, Type, TypeId};

pub(crate) use asm::{AsmTemplate, Piece};
pub(crate) use lds::Lds;

use self::lds::LdsUses;
use self::ordering::{Outline, Repertoire};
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
    /// Whether each function clears the record of the SGPRs that the vector ALU has read before it calls or returns.
    pub culls_at_boundaries: bool,
    /// The index of each definition in `functions`, `calls` and the other lists.
    indices: FxHashMap<String, usize>,
    functions: Vec<FunctionFacts>,
    /// Each function's own.
    asm_templates: Vec<Option<Vec<AsmTemplate>>>,
    /// Each function's own.
    pub(crate) outlines: Vec<Outline>,
    repertoires: Vec<Repertoire>,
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
    /// The most threads that its workgroup can have, as far as a compiler may know.
    pub largest_workgroup: u32,
    /// The SGPRs and VGPRs that a shader's arguments fill.
    pub shader_inputs: (u32, u32),
    /// If it is a kernel that asks for preloaded arguments, the offset at which its arguments start.
    pub preloads_from: Option<u32>,
    returned_vgprs: Option<u16>,
}

/// The facts that inlining carries from a callee into its caller.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CodeFacts {
    pub undefined: Undefined,
    pub lds: Lds,
    /// The most threads that its attributes allow in a workgroup, if they say.
    pub workgroup_limit: Option<u32>,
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
    /// The attribute, and the option of LLVM's, that asks for [`Self::culls_at_boundaries`].
    pub const BOUNDARY_CULL: &str = "amdgpu-sgpr-hazard-boundary-cull";

    pub fn from_ir(module: &ir::Module) -> Self {
        let (ids, definitions): (Vec<_>, Vec<_>) = module.definitions().unzip();
        let nodes: FxHashMap<FuncId, usize> = ids.iter().copied().zip(0..).collect();
        let (calls, lds) = (call_graph(module, &ids, &nodes), LdsUses::new(module));
        let (outlines, mut repertoires): (Vec<_>, Vec<_>) =
            definitions.iter().map(|function| Outline::of(module, function, &nodes)).unzip();
        repertoires.push(Repertoire::default());
        let nothing = CodeFacts { undefined: Undefined::Never, ..CodeFacts::default() };
        let own = definitions.iter().map(|function| CodeFacts::of(module, function, &lds));
        let code = calls.over_reach(own.chain([nothing]).collect(), CodeFacts::join);
        // A pass that sees every caller of a local function may move an undefined argument into it.
        let callers =
            calls.reversed(|node| definitions.get(node).is_none_or(|function| function.linkage.is_local()));
        let undefined =
            callers.over_reach(code.iter().map(|code| code.undefined).collect(), |a, b| *a.max(b));
        // So may it narrow the function's workgroup to that of its callers.
        let sizes = definitions.iter().map(|function| largest_workgroup(module, function));
        let sizes = callers.over_reach(sizes.chain([u32::MAX]).collect(), |a, b| *a.min(b));
        let functions = definitions.iter().enumerate().map(|(index, function)| FunctionFacts {
            largest_workgroup: sizes[index],
            ..FunctionFacts::new(module, function, CodeFacts { undefined: undefined[index], ..code[index] })
        });
        let lds = module.globals.values().map(lds::of_global).max().unwrap_or_default();
        let any_code = code.iter().fold(CodeFacts { lds, ..nothing }, |all, code| all.join(code));
        Self {
            counts_every_input: false,
            culls_at_boundaries: definitions.iter().any(|it| it.attrs.has(Self::BOUNDARY_CULL)),
            indices: definitions.iter().map(|function| function.name.clone()).zip(0..).collect(),
            functions: functions.collect(),
            asm_templates: definitions.iter().map(|function| asm::templates(function)).collect(),
            outlines,
            repertoires: calls.over_reach(repertoires, Repertoire::join),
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

    /// What the function with this name asks of the memory model, if the IR has it.
    pub(crate) fn ordering(&self, name: &str) -> Option<(&Outline, &Repertoire)> {
        self.index(name).map(|index| (&self.outlines[index], &self.repertoires[index]))
    }

    fn index(&self, name: &str) -> Option<usize> {
        self.indices.get(name).or_else(|| self.indices.get(name.strip_prefix(".L")?)).copied()
    }
}

/// The calls between these definitions. One more node stands for the target of an indirect call, and
/// leads to every function whose address is taken.
fn call_graph(module: &ir::Module, ids: &[FuncId], nodes: &FxHashMap<FuncId, usize>) -> Graph {
    let graph = CallGraph::new(module);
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
            lds: lds.of_function(function),
            workgroup_limit: function
                .attrs
                .int_pair("amdgpu-flat-work-group-size")
                .and_then(|(_, most)| most),
            has_unusual_calls: !is_usual(function.calling_conv)
                || function.calls().any(|(_, call)| is_unusual(call)),
        }
    }

    fn join(&self, other: &Self) -> Self {
        Self {
            undefined: self.undefined.max(other.undefined),
            lds: self.lds.max(other.lds),
            workgroup_limit: self.workgroup_limit.into_iter().chain(other.workgroup_limit).min(),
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
            largest_workgroup: u32::MAX,
            shader_inputs: if function.calling_conv.is_shader() {
                (inputs(true), vgpr_inputs)
            } else {
                (0, 0)
            },
            preloads_from: first_argument_offset(module).filter(|_| {
                function.is_kernel() && function.params.first().is_some_and(|it| it.attrs.has("inreg"))
            }),
            returned_vgprs: Some(most_registers(module, function.ret).min(RETURN_VGPRS.into()) as u16),
        }
    }

    /// How many VGPRs, at most, hold its result.
    pub fn returned_vgprs(&self) -> u16 {
        self.returned_vgprs.unwrap_or(RETURN_VGPRS)
    }
}

fn largest_workgroup(module: &ir::Module, function: &ir::Function) -> u32 {
    let declared = function.attrs.int_pair("amdgpu-flat-work-group-size").and_then(|(_, most)| most);
    let required = module.attached(&function.metadata, "reqd_work_group_size").map(|sizes| {
        let sizes = sizes.iter().filter_map(|size| u32::try_from(module.as_uint(size.as_const()?)?).ok());
        sizes.fold(1, u32::saturating_mul)
    });
    // A shader other than a compute shader has one wave.
    let is_graphics = function.calling_conv.is_shader() && function.calling_conv != CallingConv::AmdgpuCs;
    declared.into_iter().chain(required).chain(is_graphics.then_some(1)).min().unwrap_or(u32::MAX)
}

/// Where a kernel's own arguments start, if the IR names its triple. With no OS, nine dwords that give
/// the size of the launch come first.
fn first_argument_offset(module: &ir::Module) -> Option<u32> {
    let triple = module.triple.as_ref()?;
    Some(if ["amdhsa", "amdpal", "mesa3d"].iter().any(|os| triple.contains(os)) { 0 } else { 36 })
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
